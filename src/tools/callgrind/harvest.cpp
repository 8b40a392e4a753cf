// How a Recorder turns its counters into costs of instructions and calls.

#include <algorithm>

#include "tools/callgrind/recorder.h"

namespace mylna::callgrind {
namespace {

// Leaves untouched pages untouched.
Count take(Count& counter) { return counter == 0 ? 0 : std::exchange(counter, 0); }

}  // namespace

void Recorder::harvest_run(const Run& run, std::uint32_t index, CostSink& sink) {
  const Context& context = context_in(*run.function, index);
  Count* plane = planes_[index];
  Count executions = take(plane[run.slot]);
  Count* found = settings_.traced ? plane + run.simulated : nullptr;
  Count* details = settings_.detailed_caches ? plane + run.detailed() : nullptr;
  auto fault = abandoned_.lower_bound({run.function, context.plane, address_of(&run), 0});
  for (const Step& step : run.steps) {
    const Address pc = run.pc + step.offset;
    if (fault != abandoned_.end() && fault->first == Place{run.function, context.plane, address_of(&run), pc})
      executions -= fault++->second;
    Counts costs{executions};
    Count iterations = executions;
    if (run.ending == Run::Ending::kRepeat && pc == run.last) {
      costs[kIr] += take(plane[run.slot + Run::kRepetitions]);
      iterations = take(plane[run.slot + Run::kIterations]);
    }
    if (found != nullptr) {
      costs[kDr] = iterations * step.reads;
      costs[kDw] = iterations * step.writes;
      costs[kBc] = step.conditional ? costs[kIr] : 0;
      costs[kBi] = step.indirect ? executions : 0;
      costs[kGe] = step.atomic ? executions : 0;
      for (const Event event : Run::kSimulated) costs[event] = take(*found++);
    }
    if (details != nullptr) {
      for (const Event event : Run::kDetailed) costs[event] = take(*details++);
    }
    if (costs[kIr] != 0) sink.add_cost(context, pc, costs);
  }

  if (!settings_.options.collect_jumps || run.target == 0) return;
  const bool conditional = run.ending == Run::Ending::kBranch;
  const Count taken = executions - (conditional ? take(plane[run.slot + Run::kNotTaken]) : 0);
  if (taken != 0 && run.function->range.contains(run.target))
    sink.add_jump(context, run.last, run.target, executions, taken, conditional);
}

// Closes the open edges for a moment, or opens them again. Those below a signal handler stand still.
void Recorder::shift_open_edges(bool closing) {
  const Counts* totals = &now();
  auto interrupted = interrupted_.rbegin();
  for (const Activation* each = area().top; each != stack_; --each) {
    if (each->edge->kind == Edge::Kind::kSignal) totals = &*interrupted++;
    for (int event = 0; event < settings_.width; ++event)
      each->edge->inclusive[event] += closing ? (*totals)[event] : -(*totals)[event];
  }
}

std::vector<Counts> Recorder::open_costs() {
  catch_up();
  std::vector<Counts> costs;
  shift_open_edges(true);
  for (const Activation& each : activations())
    std::copy_n(each.edge->inclusive.data(), settings_.width, costs.emplace_back().data());
  shift_open_edges(false);
  return costs;
}

void Recorder::harvest_edges(CostSink& sink) {
  shift_open_edges(true);
  for (Edge* edge : edge_list_) {
    Counts inclusive{};
    for (int event = 0; event < settings_.width; ++event) inclusive[event] = take(edge->inclusive[event]);
    if (edge->site != nullptr && (edge->count != 0 || inclusive != Counts{})) {
      const Place place{edge->site->function, edge->caller_plane, edge->site->pc};
      if (edge->through_skipped) subtract(other_costs_[place], inclusive);
      if (edge->kind == Edge::Kind::kSkipped) {
        add(other_costs_[place], inclusive);
      } else {
        sink.add_call(context_in(*place.function, place.plane), *edge, inclusive);
      }
    }
    edge->count = 0;
  }
  shift_open_edges(false);
}

void Recorder::harvest(CostSink& sink) {
  catch_up();
  if (simulator_ && thread_ != nullptr) simulator_->complete_branch(thread_->regs.rip, totals_);
  if (simulator_) simulator_->settle();
  add(harvested_, uncollected());
  for (const Run* run = shared_.code.last_run(); run != nullptr; run = run->previous) {
    const auto known = contexts_by_plane_.find(run->function);
    const std::size_t contexts = known == contexts_by_plane_.end() ? 1 : known->second.size();
    // Code can run in the plane of another function, for a few instructions after a stray jump.
    for (std::uint32_t plane = 0; plane < std::max(contexts, std::min<std::size_t>(planes_.size(), 2));
         ++plane) {
      if (planes_[plane][run->slot] != 0) harvest_run(*run, plane, sink);
    }
  }
  abandoned_.clear();
  harvest_edges(sink);
  for (const auto& [place, costs] : std::exchange(other_costs_, {})) {
    if (costs != Counts{}) sink.add_cost(context_in(*place.function, place.plane), place.pc, costs);
  }
  for (const auto& [place, count] : std::exchange(indirect_jumps_, {}))
    sink.add_jump(context_in(*place.function, place.plane), place.pc, place.other, count, count, false);
}

}  // namespace mylna::callgrind
