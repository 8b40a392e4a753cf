#include "tools/memcheck/memcheck.h"

#include "base/error.h"

namespace mylna::memcheck {

std::unique_ptr<tool::Tool> make_tool(tool::Process& /*process*/) {
  throw Error("Memcheck is not part of this build");
}

}  // namespace mylna::memcheck
