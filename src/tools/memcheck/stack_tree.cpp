#include "tools/memcheck/stack_tree.h"

#include <fmt/format.h>
#include <unistd.h>

#include "base/error.h"
#include "profile/writers.h"
#include "report/output_file.h"

namespace mylna::memcheck {

StackTree::StackTree(const tool::Process& process, std::vector<profile::Event> events) : process_(process) {
  profile_.creator = "mylna-" MYLNA_VERSION;
  profile_.events = std::move(events);
  profile_.parts.push_back(
      {.pid = getpid(), .command = fmt::format("{}", fmt::join(process.options.command, " "))});
}

void StackTree::add(const report::Stack& stack, profile::CostSpan costs) {
  profile::Part& part = profile_.parts.front();
  std::optional<profile::SelfCost> callee;
  for (const report::StackEntry& entry : stack) {
    const auto frames = entry.module ? process_.symbolizer.resolve(*entry.module, entry.pc)
                                     : std::vector<debuginfo::Frame>(1);
    for (const debuginfo::Frame& frame : frames) {
      const profile::FunctionId function = profile_.intern_function(
          frame.object, frame.path(), frame.function.empty() ? "???" : frame.function);
      const profile::Position position{0, profile_.functions()[function].file,
                                       static_cast<std::uint32_t>(frame.line)};
      if (callee) {
        part.calls.push_back(
            {function, callee->function, position, callee->position, 1, part.pool.add(costs)});
      } else {
        part.add_self_cost(function, position, costs);
      }
      callee = {function, position};
      if (frame.function == "main" && !process_.options.show_below_main) return;
    }
  }
}

std::string StackTree::write(std::string_view title, const options::FilePattern& file) {
  const std::string path = file.expand(getpid());
  try {
    report::write_output(
        path, "the tree",
        profile::callgrind_text(profile_, {.compress_strings = process_.options.xtree_compress_strings}));
  } catch (const Error& error) {
    process_.log.print(error.what());
    return fmt::format("{} is not written", title);
  }
  return fmt::format("{}: {}", title, path);
}

}  // namespace mylna::memcheck
