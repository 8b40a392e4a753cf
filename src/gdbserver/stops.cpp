#include <fmt/core.h>

#include <csetjmp>

#include "base/raw_syscall.h"
#include "gdbserver/control.h"
#include "gdbserver/server.h"
#include "os/tasks/task.h"
#include "os/tasks/termination.h"

namespace mylna::gdbserver {
namespace {

using Motion = Orders::Motion;
using options::StopEvent;

// A helper that gdb has sent its thread away from, as it does to call a function.
struct Detour {
  Address rip, sp;
  std::jmp_buf back;
};
thread_local Detour* detour;

// For a gdb that arrives when the program is dying of it.
thread_local siginfo_t last_signal;
// The rip and stack pointer of a system call that gdb has been shown, and that is yet to run.
thread_local std::pair<Address, Address> announced_syscall;

}  // namespace

void Server::wait_while_held(Thread& thread) {
  const int generation = session.generation();
  if (session.orders(thread).motion != Motion::kHold) return;
  constexpr timespec kLookForKnocks{0, 100'000'000};
  process_.world.park(thread);
  raw_syscall(SYS_futex, &session.generation(), FUTEX_WAIT_PRIVATE, generation, &kLookForKnocks);
  process_.world.unpark(thread);
}

// Another thread may get there first, and gdb may then hold this one.
void Server::stop_world_when_released(Thread& thread) {
  thread.save_extended_state();
  for (process_.world.stop(thread); session.orders(thread).motion == Motion::kHold && !os::is_ending();) {
    process_.world.resume();
    wait_while_held(thread);
    process_.world.stop(thread);
  }
}

void Server::stop_and_wait(Thread& thread, std::string_view why, const Stop& stop) {
  stop_world_when_released(thread);
  // The gdb of --gdb is opened once.
  if (!attached && gdb.descriptor() < 0 && options_.vgdb != options::Vgdb::kNo) await_gdb(thread, why);
  converse(thread, stop);
  process_.world.resume();
}

void Server::stop_at_start(Thread& thread) {
  if (options_.vgdb_error == 0 || options_.vgdb_stop_at.has(StopEvent::kStartup))
    stop_and_wait(thread, "at startup");
}

// Runs guest code above the helper's frames, until gdb puts the thread back where it was.
void Server::take_detour(Thread& thread, Address rip, Address sp) {
  Detour here{rip, sp};
  Detour* const outer = std::exchange(detour, &here);
  void* const host_sp = thread.host_sp;
  std::uint8_t* const resume = thread.resume;
  const std::uint32_t site = thread.site;
  if (setjmp(here.back) == 0) os::kernel().run_thread();
  detour = outer;
  thread.host_sp = host_sp;
  thread.resume = resume;
  thread.site = site;
}

void Server::stop_at_error(Thread& thread) {
  if (conversing_ || finished_ || os::shares_parents_memory()) return;
  // In a function that it has taken over, a tool may have set rip to what its reports should name.
  const Address reported_pc = thread.regs.rip;
  if (thread.site > translate::kUnknownCall && translator.is_intercepted(translator.site(thread.site).pc))
    thread.regs.rip = translator.site(thread.site).pc;
  const Address rip = thread.regs.rip, sp = thread.sp();
  const std::uint64_t flushes = translator.flush_count();
  stop_and_wait(thread, "on error", {SIGTRAP, "", true});
  if (thread.regs.rip != rip) take_detour(thread, rip, sp);
  thread.regs.rip = reported_pc;
  // The rest of the present block knows nothing of gdb's wishes, so the instruction starts over if it can.
  constexpr std::uint64_t kLongestBlock = translate::kMaxBlockInstructions * x86::kMaxInstructionLength;
  const bool steps = session.orders(thread).motion != Motion::kRun;
  const bool must_see_more = steps || !session.watchpoints().empty() ||
                             translator.has_breakpoint(Range::sized(rip + 1, kLongestBlock));
  const bool flushed = translator.flush_count() != flushes;
  if (flushed && translator.return_through_dispatcher(thread)) return;
  if (thread.resume != nullptr && (flushed || (must_see_more && !translator.is_intercepted(rip)))) {
    thread.redirect(rip);
  } else if (steps) {
    thread.interrupt();
  }
}

void Server::stop_at_exit(Thread& thread, int status, int signal) {
  const auto& events = options_.vgdb_stop_at;
  const bool wanted =
      events.has(StopEvent::kExit) || ((signal != 0 || status != 0) && events.has(StopEvent::kAbnormalExit));
  const bool crash_is_news = signal != 0 &&
                             (os::signal_bit(signal) & (os::kFaultSignals | os::signal_bit(SIGABRT))) != 0 &&
                             !attached && signal != last_signal_shown_ &&
                             (options_.gdb || process_.reporter.counts().contexts >= options_.vgdb_error);
  Stop stop{signal != 0 ? signal : SIGTRAP};
  if (signal != 0 && signal == last_signal.si_signo) stop.info = last_signal;
  if (wanted || crash_is_news) stop_and_wait(thread, "at exit", stop);
  finished_ = true;
  if (attached) {
    session.connection().send(signal != 0 ? fmt::format("X{:02x}", to_gdb_signal(signal))
                                          : fmt::format("W{:02x}", status & 0xFF));
    session.connection().close();
  }
  gdb.wait();
}

bool Server::allows_signal(Thread& thread, const siginfo_t& info) {
  last_signal = info;
  if (!attached || finished_ || os::shares_parents_memory()) return true;
  const int signal = info.si_signo;
  // A Ctrl-C on a shared terminal is gdb's, which passes it on.
  if (signal == SIGINT && info.si_code == SI_KERNEL && gdb.descriptor() >= 0) return false;
  Orders orders = session.orders(thread);
  if (orders.raised_signal != signal) {
    if (!session.reports_signal(signal) && orders.motion != Motion::kStep) return true;
    stop_world_when_released(thread);
    last_signal_shown_ = signal;
    converse(thread, {.signal = signal, .info = info});
    process_.world.resume();
    if (!attached) return signal != SIGINT && signal != SIGTRAP;
    orders = session.orders(thread);
    if (orders.signal != signal) return false;
  }
  orders.signal = orders.raised_signal = 0;
  session.set_orders(thread, orders);
  return true;
}

void Server::stop_at_syscall(Thread& thread, std::string_view event, std::uint32_t number) {
  stop_world_when_released(thread);
  if (session.catches_syscall(number)) converse(thread, {SIGTRAP, fmt::format("{}:{:x};", event, number)});
  process_.world.resume();
}

// Both stops lie between instructions, so gdb may do there all that it can at a breakpoint.
void Server::handle_syscall(Thread& thread, Address next_pc) {
  const auto number = static_cast<std::uint32_t>(thread.gpr(x86::kRax));
  const auto is_caught = [&] {
    return !finished_ && !os::is_ending() && !os::shares_parents_memory() && session.catches_syscall(number);
  };
  const std::pair place(thread.regs.rip, thread.sp());
  if (announced_syscall != place && is_caught()) {
    announced_syscall = place;
    thread.redirect(place.first);
    return stop_at_syscall(thread, "syscall_entry", number);
  }
  os::handle_syscall(thread, next_pc);
  if (thread.regs.rip == place.first) return;  // it starts over
  if (announced_syscall == place) announced_syscall = {};
  if (is_caught()) stop_at_syscall(thread, "syscall_return", number);
}

bool Server::steer(Thread& thread) {
  if (detour != nullptr && thread.regs.rip == detour->rip && thread.sp() == detour->sp)
    std::longjmp(detour->back, 1);
  thread.save_extended_state();
  thread.resume = nullptr;
  if (finished_) return false;
  Orders orders = session.orders(thread);
  const Address rip = thread.regs.rip;
  if (orders.motion == Motion::kHold && !os::is_ending()) {
    wait_while_held(thread);
    return true;
  }
  if (orders.signal != 0) {
    orders.raised_signal = std::exchange(orders.signal, 0);
    session.set_orders(thread, orders);
    raw_syscall(SYS_tkill, thread.tid, orders.raised_signal);
    return true;
  }
  // An instruction may come back here undone, to be run in the other version. One that always does is a loop.
  constexpr int kMaxStepAttempts = 4;
  const auto due_stop = [&]() -> std::optional<Stop> {
    if (!orders.watchpoint.empty()) return Stop{SIGTRAP, orders.watchpoint};
    if (orders.motion == Motion::kStep) {
      const bool is_done = rip != orders.step_from || orders.step_attempts == kMaxStepAttempts;
      return is_done ? std::optional(Stop()) : std::nullopt;
    }
    return translator.has_breakpoint(Range::sized(rip, 1)) ? std::optional(Stop{SIGTRAP, "swbreak:;"})
                                                           : std::nullopt;
  };
  if (due_stop()) {
    stop_world_when_released(thread);
    orders = session.orders(thread);
    if (const auto stop = thread.regs.rip == rip ? due_stop() : std::nullopt) {
      session.set_orders(thread, {});
      converse(thread, *stop);
    }
    process_.world.resume();
    return true;
  }
  if (orders.motion != Motion::kStep) return false;
  const auto version = orders.step_attempts++ % 2 == 0 ? tool::Version::kMain : tool::Version::kSecond;
  session.set_orders(thread, orders);
  thread.resume = translator.single_step(thread, version);
  thread.interrupt();
  return thread.resume != nullptr;
}

}  // namespace mylna::gdbserver
