// How a Recorder keeps its stack of open calls. An edge's inclusive cost is the running total at each
// return less that at each call.

#include <fmt/core.h>

#include <algorithm>

#include "tools/callgrind/recorder.h"

namespace mylna::callgrind {
namespace {

// How far the stack grows between two looks at its size.
constexpr std::size_t kGrowth = 4096;

}  // namespace

void Recorder::request(Request::Kind kind, const char* option, const Function& function) {
  guest::Thread::current()->save_extended_state();
  requests.push_back({kind, fmt::format("{}={}", option, function.name)});
}

void Recorder::gather_inline_calls() {
  if (thread_ == nullptr) return;
  std::span<guest::Frame> frames = thread_->calls.frames();
  // After a return that the engine did not predict, the top frame is closed and still there.
  if (!frames.empty() && frames.back().tool_data == 0) frames = frames.first(frames.size() - 1);
  std::size_t count = 0;
  while (count < frames.size() && frames[frames.size() - 1 - count].tool_data != 0) ++count;
  if (count == 0) return;
  frames = frames.last(count);
  for (; area().top + frames.size() + kGrowth > stack_ + kStackBytes / sizeof(Activation) && !frames.empty();
       frames = frames.subspan(1))
    close(*pointer_to<Edge>(std::exchange(frames.front().tool_data, 0)));

  // Each call goes below the jumps that were made in its frame.
  Activation* from = area().top;
  Activation* to = area().top += frames.size();
  for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame) {
    while ((frame->marked_sp & kHasJumps) != 0 && from->sp == frame->sp()) *to-- = *from--;
    *to-- = {pointer_to<Edge>(std::exchange(frame->tool_data, 0)), frame->sp()};
  }
}

void Recorder::push(Edge& edge, Address sp, Count calls) {
  if (edge.outermost && edge.callee->function->toggles) toggle_collection();
  ++*edge.active;
  if (collecting_) edge.count += calls;
  const Counts& totals = now();
  for (int event = 0; event < settings_.width; ++event) edge.inclusive[event] -= totals[event];
  *++area().top = {&edge, sp};
  select_plane();
}

void Recorder::close(Edge& edge) {
  const Counts& totals = now();
  for (int event = 0; event < settings_.width; ++event) edge.inclusive[event] += totals[event];
  --*edge.active;
}

void Recorder::pop(bool returned) {
  Edge& edge = *area().top--->edge;
  close(edge);
  if (edge.kind == Edge::Kind::kSignal) {
    // The handler's costs are no part of the calls that it has interrupted.
    add(in_handlers_, now());
    subtract(in_handlers_, interrupted_.back());
    set_now(interrupted_.back());
    interrupted_.pop_back();
  } else if (const Function& function = *edge.callee->function; edge.outermost) {
    if (function.toggles) toggle_collection();
    if (function.dumps_after && returned) request(Request::Kind::kDump, "--dump-after", function);
  }
  select_plane();
}

Edge& Recorder::open(const CallSite* site, Function& callee, Address target, Address sp, Count calls) {
  Edge& edge = find_edge(site, callee, target);
  push(edge, sp, calls);
  if (area().top >= area().limit) make_room();
  if (!edge.outermost || calls == 0) return edge;
  if (callee.dumps_before) request(Request::Kind::kDump, "--dump-before", callee);
  if (callee.zeroes_before) request(Request::Kind::kZero, "--zero-before", callee);
  return edge;
}

void Recorder::open_signal(Address sp) {
  interrupted_.push_back(now());
  push(*signal_edge_, sp, 0);
}

// Functions may jump to each other for ever. Of a long chain of tail calls, those within a recursion are
// closed early, which leaves the costs of all outermost calls exact.
void Recorder::make_room() {
  Activation*& top = area().top;
  Activation* first = top;
  while (first[-1].sp == top->sp && first - 1 != stack_) --first;
  if (static_cast<std::size_t>(top - first) > kGrowth / 2) {
    Activation* kept = first;
    for (const Activation& each : std::span(first + 1, top + 1)) {
      if (each.edge->outermost || each.edge->kind != Edge::Kind::kCall || &each == top) {
        *++kept = each;
      } else {
        close(*each.edge);
      }
    }
    top = kept;
  }
  // Calls that never return, and whose frames the engine has dropped.
  if (top + 2 * kGrowth > stack_ + kStackBytes / sizeof(Activation)) {
    while (top != stack_) pop(false);
  }
  area().limit = top + kGrowth;
  area().edge_mask = ~Address{0};
}

// A jump into the middle of a function that is open in this frame goes back to it: from its cold part, from
// longjmp, or from the unwinder.
bool Recorder::return_within_frame(const Function& function) {
  const Address sp = thread_->frame_top->sp();
  for (Activation* each = area().top; each->edge->callee != nullptr; --each) {
    if (each->edge->callee->function == &function) {
      while (area().top != each) pop(true);
      return true;
    }
    if (each->sp != sp || area().top - each == kGrowth) break;
  }
  return false;
}

void Recorder::transfer(const CallSite& site, Address target) {
  catch_up();
  if (simulator_) simulator_->complete_branch(target, totals_);
  const bool is_call = site.return_address != 0;
  const bool switched = !pending_.empty() && settle();
  Function& callee = function_at(target);
  if (site.ends_binding && area().top->edge->through_skipped) pop(true);
  if (callee.skipped && area().top->edge->kind == Edge::Kind::kSkipped) return;
  const bool into_middle = !is_call && target != callee.range.start;
  if (into_middle && return_within_frame(callee)) return;

  const Address sp = is_call ? thread_->sp() - sizeof(Address) : thread_->frame_top->sp();
  Edge& edge = open(switched && !is_call ? nullptr : &site, callee, target, sp, 1);
  if (settings_.inline_calls && edge.kind == Edge::Kind::kCall && !edge.through_skipped &&
      (edge.outermost || !into_middle))
    cache_edge(site, target, edge);
}

void Recorder::leave() {
  catch_up();
  if (!pending_.empty()) settle();
  while (area().top->sp == thread_->sp()) pop(true);
}

void Recorder::arrive() {
  gather_inline_calls();
  const Address pc = thread_->regs.rip;
  if (const Context* top = area().top->edge->callee;
      pending_.empty() && top != nullptr && top->function->range.contains(pc))
    return;
  thread_->save_extended_state();
  catch_up();
  settle();
  Function& function = function_at(pc);
  const Edge& below = *area().top->edge;
  if ((function.skipped && below.kind == Edge::Kind::kSkipped) || return_within_frame(function)) return;
  // A return that serves as a jump. Its place is not known any more.
  const bool is_jump = below.callee != nullptr && pc == function.range.start;
  Function* from = is_jump ? below.callee->function : nullptr;
  open(is_jump ? &shared_.code.site({from, from->range.start, 0, pc}) : nullptr, function, pc,
       thread_->frame_top->sp(), pc == function.range.start ? 1 : 0);
}

void Recorder::enter_signal(Address sp) {
  catch_up();
  if (simulator_) simulator_->complete_branch(thread_->regs.rip, totals_);
  if (!settings_.call_graph) return;
  settle();
  open_signal(sp);
}

// The function that has moved the stack pointer still has instructions to run, which belong to the calls
// that are open now. So the change waits for the next call, jump or return.
void Recorder::note(StackChange change, std::span<const guest::Frame> frames) {
  gather_inline_calls();
  // The usual case of a return that the engine did not predict.
  if (change == StackChange::kLeft && frames.size() == 1 && pending_.empty() &&
      area().top->sp == frames.data()[-1].sp())
    return;
  thread_->save_extended_state();
  PendingChange& pending = pending_.emplace_back(PendingChange{change});
  for (const guest::Frame& frame :
       change == StackChange::kLeft ? frames : frames.first(frames.empty() ? 0 : 1))
    pending.sps.push_back(frame.sp());
  area().limit = stack_;
  area().edge_mask = 0;
}

// Returns whether the thread is now on a stack where nothing is open.
bool Recorder::settle() {
  thread_->save_extended_state();
  for (const PendingChange& pending : std::exchange(pending_, {})) {
    if (pending.change == StackChange::kLeft) {
      drop_left(pending.sps);
      continue;
    }
    Shared::ParkedStack stack(activations().begin(), activations().end());
    while (area().top != stack_) pop(false);
    if (pending.sps.empty()) continue;
    {
      const std::lock_guard lock(shared_.parked_mutex);
      if (pending.change == StackChange::kParked) {
        shared_.parked[pending.sps.front()] = std::move(stack);
        continue;
      }
      auto found = shared_.parked.extract(pending.sps.front());
      if (!found) continue;
      stack = std::move(found.mapped());
    }
    reopen(stack);
  }
  return area().top == stack_;
}

void Recorder::drop_left(const std::vector<Address>& sps) {
  for (auto sp = sps.rbegin(); sp != sps.rend(); ++sp) {
    // Lower ones, if they are of the same stack, have lost their frames without a word.
    constexpr std::uint64_t kLargestFrame = kMiB;
    while (area().top != stack_ && *sp - area().top->sp <= kLargestFrame) pop(true);
  }
}

// They may be another thread's, so only what never changes in their edges is read.
void Recorder::reopen(const Shared::ParkedStack& activations) {
  for (const auto& [edge, sp] : activations) {
    if (edge->kind == Edge::Kind::kSignal) {
      open_signal(sp);
    } else {
      open(edge->site, *edge->callee->function, edge->target, sp, 0);
    }
  }
}

void Recorder::close_all() {
  catch_up();
  pending_.clear();
  while (area().top != stack_) pop(false);
}

void Recorder::before_loan() {
  catch_up();
  loans_.push_back({thread_->tid, {activations().begin(), activations().end()}});
}

void Recorder::after_loan() {
  if (loans_.empty() || loans_.back().tid != thread_->tid) return;
  close_all();
  reopen(loans_.back().activations);
  loans_.pop_back();
}

}  // namespace mylna::callgrind
