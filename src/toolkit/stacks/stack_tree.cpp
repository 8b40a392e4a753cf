#include "toolkit/stacks/stack_tree.h"

#include <fmt/format.h>
#include <unistd.h>

#include "base/error.h"
#include "profile/writers.h"
#include "report/output_file.h"

namespace mylna::toolkit {

StackTree::StackTree(const tool::Process& process, std::vector<profile::Event> events) : process_(process) {
  profile_.creator = "mylna-" MYLNA_VERSION;
  profile_.events = std::move(events);
  profile_.parts.push_back(
      {.pid = getpid(), .command = fmt::format("{}", fmt::join(process.options.command, " "))});
}

void StackTree::add(const report::Stack& stack, profile::CostSpan costs) {
  profile::Part& part = profile_.parts.front();
  std::optional<profile::SelfCost> callee;
  auto& labels =
      labelled_.emplace_back(std::vector<profile::LabelId>(), profile::Costs(costs.begin(), costs.end()))
          .first;
  for (const report::StackEntry& entry : stack) {
    const auto frames = entry.module ? process_.symbolizer.resolve(*entry.module, entry.pc)
                                     : std::vector<debuginfo::Frame>(1);
    for (const debuginfo::Frame& frame : frames) {
      const profile::FunctionId function = profile_.intern_function(
          frame.object, frame.path(), frame.function.empty() ? "???" : frame.function);
      const profile::Position position{0, profile_.functions()[function].file,
                                       static_cast<std::uint32_t>(frame.line)};
      labels.push_back(heap_.labels.intern(
          profile::heap_label({entry.pc, frame.function, frame.file, position.line, frame.object})));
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

// A snapshot for each event.
std::string StackTree::massif_text() {
  heap_.description = "xtree";
  heap_.command = profile_.parts.front().command;
  heap_.time_unit = "ms";
  for (std::size_t index = 0; index < profile_.events.size(); ++index) {
    std::vector<profile::LiveBytes> amounts;
    for (const auto& [labels, costs] : labelled_) {
      if (const profile::Cost cost = profile::cost_at(costs, index); cost > 0)
        amounts.push_back({labels, cost});
    }
    const profile::Event& event = profile_.events[index];
    auto tree = profile::build_heap_tree(heap_.labels, amounts, 0, event.name + " : " + event.description);
    const auto heap_bytes = tree.front().bytes;
    heap_.snapshots.push_back({.heap_bytes = heap_bytes, .tree = std::move(tree)});
  }
  return profile::massif_text(heap_);
}

std::string StackTree::write(std::string_view title, const options::FilePattern& file) {
  const std::string path = file.expand(getpid());
  try {
    report::write_output(path, "the tree",
                         path.ends_with(".ms")
                             ? massif_text()
                             : profile::callgrind_text(
                                   profile_, {.compress_strings = process_.options.xtree_compress_strings}));
  } catch (const Error& error) {
    process_.log.print(error.what());
    return fmt::format("{} is not written", title);
  }
  return fmt::format("{}: {}", title, path);
}

}  // namespace mylna::toolkit
