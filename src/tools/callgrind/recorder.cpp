#include "tools/callgrind/recorder.h"

#include <asm/prctl.h>
#include <fmt/core.h>

#include <algorithm>
#include <ctime>

#include "base/raw_syscall.h"
#include "x86/accesses.h"

namespace mylna::callgrind {
namespace {

Count* reserve_plane() { return reinterpret_cast<Count*>(reserve_memory(kPlaneBytes)); }

Count nanoseconds_on(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return time.tv_sec * 1'000'000'000ULL + time.tv_nsec;
}

// A comparison that ends the repetition is its last execution. Otherwise one more finds the count to be zero.
bool was_ended_by_comparison(const x86::Instruction& instruction, std::uint64_t flags) {
  return (instruction.flags_touched & x86::kZero) != 0 &&
         ((flags & x86::kZero) != 0) != x86::repeats_while_equal(instruction);
}

}  // namespace

Recorder::Recorder(Shared& shared)
    : shared_(shared),
      settings_(shared.settings),
      planes_{reserve_plane()},
      discarded_(reserve_plane()),
      stack_(reinterpret_cast<Activation*>(reserve_memory(kStackBytes))) {
  if (settings_.traced) simulator_ = std::make_unique<Simulator>(settings_, shared.code.records());
  signal_edge_ = &allocate_edge();
  signal_edge_->kind = Edge::Kind::kSignal;
  *stack_ = {&allocate_edge(), 0};
  area().top = area().limit = stack_;
}

void Recorder::attach(guest::Thread& thread) {
  thread_ = &thread;
  thread.state<Recorder*>() = this;
  thread.ticks = {simulator_ ? 0 : totals_[kIr]};
  raw_syscall(SYS_arch_prctl, ARCH_SET_GS, &area());
  if (collecting_ != settings_.options.collect_at_start) toggle_collection();
  select_plane();
}

void Recorder::detach() {
  close_all();
  now();
  requests.clear();
  last_name_ = thread_->name;
  thread_ = nullptr;
}

const Counts& Recorder::now() {
  if (!collecting_) return frozen_;
  if (!simulator_ && thread_ != nullptr) totals_[kIr] = thread_->tick_sum();
  return totals_;
}

void Recorder::add_instructions(Count count) { (simulator_ ? totals_[kIr] : thread_->ticks[0]) += count; }

void Recorder::set_now(const Counts& totals) {
  if (!simulator_ && thread_ != nullptr) thread_->ticks = {totals[kIr]};
  (collecting_ ? totals_ : frozen_) = totals;
}

void Recorder::toggle_collection() {
  catch_up();
  const Counts totals = now();
  collecting_ = !collecting_;
  set_now(totals);
  select_plane();
}

Counts Recorder::uncollected() {
  catch_up();
  Counts costs = now();
  for (int event = 0; event < kEventCount; ++event) costs[event] += in_handlers_[event] - harvested_[event];
  return costs;
}

void Recorder::clear_caches() {
  if (simulator_) simulator_->clear();
}

std::uint32_t Recorder::current_plane(const Function& function) {
  const Context* context = area().top->edge->callee;
  return context != nullptr && context->function == &function ? context->plane : 0;
}

void Recorder::catch_up() {
  if (!simulator_) return gather_inline_calls();
  ThreadArea& shared_area = area();
  if (thread_ == nullptr || thread_->tool_word() == 0) return;
  const std::size_t words = std::exchange(thread_->tool_word(), 0) / sizeof(Count);
  const std::uint64_t runs =
      simulator_->consume({shared_area.trace.data(), words}, shared_area.plane, totals_);
  const std::uint64_t period = settings_.options.dump_every_bb;
  if (period == 0) return;
  const std::uint64_t before = shared_.runs_traced.fetch_add(runs);
  if ((before + runs) / period == before / period) return;
  guest::Thread::current()->save_extended_state();
  requests.push_back({Request::Kind::kDump, fmt::format("--dump-every-bb={}", period)});
}

void Recorder::finish_repeat(const Run& run, const x86::Instruction& instruction, bool faulted) {
  Count iterations = area().repeat_count - thread_->gpr(x86::kRcx);
  if (instruction.address32) iterations = static_cast<std::uint32_t>(iterations);
  const bool cut_short =
      !faulted && iterations != 0 && was_ended_by_comparison(instruction, thread_->regs.rflags);
  const Count repetitions = iterations - (cut_short ? 1 : 0);
  catch_up();
  area().plane[run.slot + Run::kRepetitions] += repetitions;
  add_instructions(repetitions);
  if (!simulator_) return;

  area().plane[run.slot + Run::kIterations] += iterations;
  totals_[kBc] += repetitions + (faulted ? 0 : 1);
  std::array<Access, 2> operands{};
  std::size_t count = 0;
  int stride = 0;
  for (const bool written : {false, true}) {
    for (const x86::Operand& operand : instruction.operands()) {
      if (!operand.is_memory() || operand.written != written || count == operands.size()) continue;
      stride = (thread_->regs.rflags & x86::kDirection) != 0 ? -operand.size : operand.size;
      operands[count++] = {thread_->address_of(instruction, operand) - iterations * stride, operand.size,
                           static_cast<std::uint8_t>(run.steps.size() - 1), written};
    }
  }
  simulator_->repeat(run, {operands.data(), count}, stride, iterations, area().plane, totals_);
}

// The run has been counted whole, but the instruction at rip and those after it have not run.
void Recorder::abandon(const Run& run) {
  const Address pc = thread_->regs.rip;
  if (simulator_) {
    thread_->tool_word() -= (1 + run.accesses.size()) * sizeof(Count);
    catch_up();
    simulator_->complete_branch(run.pc, totals_);
    ++area().plane[run.slot];
  } else {
    catch_up();
    add_instructions(-run.steps.size());
  }
  for (const Step& step : run.steps) {
    if (run.pc + step.offset >= pc) break;
    add_instructions(1);
    totals_[kDr] += step.reads;
    totals_[kDw] += step.writes;
    totals_[kGe] += step.atomic ? 1 : 0;
  }
  if (!settings_.call_graph) {
    ++abandoned_[{run.function, 0, address_of(&run), pc}];
    return;
  }
  // A call that could not push its return address.
  if (guest::Frame* next = thread_->frame_top + 1;
      !thread_->calls.is_guard_address(address_of(next)) && next->tool_data != 0)
    *++area().top = {pointer_to<Edge>(std::exchange(next->tool_data, 0)), thread_->sp() - sizeof(Address)};
  Edge& top = *area().top->edge;
  if (top.site != nullptr && top.site->pc == pc && area().top->sp == thread_->sp() - sizeof(Address)) {
    if (collecting_ && top.count != 0) --top.count;
    pop(false);
  }
  if (area().plane != discarded_)
    ++abandoned_[{run.function, current_plane(*run.function), address_of(&run), pc}];
}

void Recorder::count_jump(const CallSite& site, Address target) {
  if (area().plane == discarded_) return;
  gather_inline_calls();
  const Place place{site.function, current_plane(*site.function), site.pc, target};
  if (const auto known = indirect_jumps_.find(place); known != indirect_jumps_.end()) {
    ++known->second;
    return;
  }
  thread_->save_extended_state();
  indirect_jumps_[place] = 1;
}

void Recorder::start_system_call() {
  system_call_pc_ = thread_->regs.rip - 2;
  system_call_start_ = {nanoseconds_on(CLOCK_MONOTONIC), nanoseconds_on(CLOCK_THREAD_CPUTIME_ID)};
}

void Recorder::finish_system_call() {
  constexpr std::array<Count, 4> kUnits{1, 1'000'000, 1'000, 1};
  const Count unit = kUnits[static_cast<int>(settings_.options.collect_systime)];
  const Count cpu_time = nanoseconds_on(CLOCK_THREAD_CPUTIME_ID);
  Counts costs{};
  costs[kSysCount] = 1;
  costs[kSysTime] = nanoseconds_on(CLOCK_MONOTONIC) / unit - system_call_start_[0] / unit;
  costs[kSysCpuTime] = cpu_time - std::min(cpu_time, system_call_start_[1]);  // a fork resets the clock
  add(totals_, costs);
  if (area().plane == discarded_) return;
  Function& function = function_at(system_call_pc_);
  add(other_costs_[{&function, current_plane(function), system_call_pc_}], costs);
}

}  // namespace mylna::callgrind
