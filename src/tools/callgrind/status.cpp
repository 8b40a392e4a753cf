#include "tools/callgrind/status.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace mylna::callgrind {
namespace {

constexpr int kCostColumn = 16;

std::vector<Event> events_named(std::string_view list, const Settings& settings) {
  std::vector<Event> events;
  for (const std::string_view name : split(list, ',')) {
    const auto found = std::find_if(settings.events.begin(), settings.events.end(), [name](Event event) {
      return equal_ignoring_case(describe(event, {}).name, name);
    });
    if (found == settings.events.end()) throw Error(fmt::format("the event '{}' is not collected", name));
    events.push_back(*found);
  }
  return events;
}

std::string cost_columns(const std::vector<Event>& events, const Counts& costs) {
  std::string text;
  for (const Event event : events) text += fmt::format("{:>{}}", with_commas(costs[event]), kCostColumn);
  return text;
}

std::string backtrace(Recorder& recorder, SourceMap& sources, const std::vector<Event>& events) {
  const auto open = recorder.activations();
  const std::vector<Counts> costs = recorder.open_costs();
  std::string text;
  int depth = 0;
  for (std::size_t index = open.size(); index-- > 0;) {
    const Edge& edge = *open[index].edge;
    if (edge.callee == nullptr || edge.kind == Edge::Kind::kSkipped) continue;
    text += fmt::format("   [{:2}]{}  {} ({} x)\n", depth++, cost_columns(events, costs[index]),
                        sources.name(*edge.callee), edge.count);
  }
  return text;
}

}  // namespace

std::string status_text(Shared& shared, const Recorders& recorders, Dumper& dumper,
                        std::string_view arguments) {
  const Settings& settings = shared.settings;
  bool stacks = false;
  std::vector<Event> shown;
  for (const std::string_view word : split(arguments, ' ')) {
    constexpr std::string_view kSomeCosts = "costs=";
    if (word == "stacks") {
      stacks = true;
    } else if (word == "costs") {
      shown = settings.events;
    } else if (word.starts_with(kSomeCosts)) {
      shown = events_named(word.substr(kSomeCosts.size()), settings);
    } else if (!word.empty()) {
      throw Error(fmt::format("status takes 'stacks' and 'costs', not '{}'", word));
    }
  }
  if (!settings.instrumenting) return "No information available as instrumentation is switched off.\n";

  std::string text = fmt::format("Next part: {}\nEvents collected:", dumper.next_part());
  for (const Event event : settings.events) text += ' ' + describe(event, {}).name;
  text += '\n';
  for (const auto& [number, recorder] : recorders) {
    if (recorder->thread() == nullptr) continue;
    text += fmt::format("Thread {}: collection is {}\n", number, recorder->is_collecting() ? "on" : "off");
    if (!shown.empty()) {
      text += "       ";
      for (const Event event : shown) text += fmt::format("{:>{}}", describe(event, {}).name, kCostColumn);
      text += fmt::format("\n  Total{}\n", cost_columns(shown, recorder->uncollected()));
    }
    if (stacks) text += backtrace(*recorder, dumper.sources(), shown);
  }
  return text;
}

}  // namespace mylna::callgrind
