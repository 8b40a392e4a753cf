// The translator alone.
#include "tool/registry.h"

namespace mylna::none {

void register_tool() {
  tool::add({.info = {"none", "Nulgrind, translation alone"},
             .make = [](tool::Process&) { return std::make_unique<tool::Tool>(); }});
}

}  // namespace mylna::none
