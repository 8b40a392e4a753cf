// The translator alone.
#include "tool/registry.h"

namespace mylna::none {

namespace {

struct None final : tool::Tool {
  explicit None(tool::Process& /*process*/) {}
  std::optional<std::uint64_t> storage_key(Range /*text*/) const override { return 0; }
};

}  // namespace

void register_tool() {
  tool::add({.info = {"none", "Nulgrind, translation alone"}, .make = tool::make<None>});
}

}  // namespace mylna::none
