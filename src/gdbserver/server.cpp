#include "gdbserver/server.h"

#include <elf.h>
#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <csetjmp>

#include "base/error.h"
#include "base/install_paths.h"
#include "base/raw_syscall.h"
#include "gdbserver/gdb_process.h"
#include "gdbserver/listener.h"
#include "gdbserver/monitor.h"
#include "gdbserver/rendezvous.h"
#include "gdbserver/session.h"
#include "os/clone.h"
#include "os/debugger.h"
#include "os/termination.h"

namespace mylna::gdbserver {
namespace {

using Motion = Orders::Motion;
using options::StopEvent;

Range find_auxv(Address initial_sp) {
  const Address* word = pointer_to<Address>(initial_sp);
  word += 1 + word[0] + 1;
  while (*word++ != 0) {
  }
  const Address* start = word;
  while (*word != AT_NULL) word += 2;
  return {address_of(start), address_of(word + 2)};
}

std::string shell_word(std::string_view text) {
  if (text.find_first_not_of("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-") ==
      text.npos)
    return std::string(text);
  std::string quoted = "'";
  for (const char byte : text) quoted += byte == '\'' ? "'\\''" : std::string(1, byte);
  return quoted + '\'';
}

bool has_fatal_signal() {
  const os::ThreadSignals& signals = os::thread_signals();
  for (int index = 0; index < signals.pending_count; ++index) {
    if ((*signals.actions)[signals.pending[index].info.si_signo].handler == os::SignalAction::kDefault)
      return true;
  }
  return false;
}

// A helper that gdb has sent its thread away from, as it does to call a function.
struct Detour {
  Address rip, sp;
  std::jmp_buf back;
};
thread_local Detour* detour;

class Server final : public os::Debugger {
 public:
  Server(translate::Translator& instance, Range auxv, std::span<const char* const> environment)
      : translator(instance), session(instance, auxv), environment_(environment) {}

  void listen();
  void stop_at_start(Thread& thread);
  void stop_at_error(Thread& thread);
  void stop_at_exit(Thread& thread, int status, int signal);
  void stop_and_wait(Thread& thread, std::string_view why, const Stop& stop = {});
  bool steer(Thread& thread);

  void on_knock(Thread& thread) override;
  bool allows_signal(Thread& thread, const siginfo_t& info) override;
  void on_fork_child() override;
  void before_exec() override { listener_.shut_down(); }
  void exec_failed() override { listen(); }

  translate::Translator& translator;
  Session session;
  GdbProcess gdb;

 private:
  void stop_world_when_released(Thread& thread);
  void wait_while_held(Thread& thread);
  void serve_clients(Thread& thread);
  void await_gdb(Thread& thread, std::string_view why);
  void converse(Thread& thread, const Stop& stop);
  void take_detour(Thread& thread, Address rip, Address sp);

  tool::Process& process_ = os::process();
  options::Options& options_ = process_.options;
  const std::span<const char* const> environment_;
  Listener listener_;
  bool conversing_ = false;  // or running a command: an error on the way must not stop again
  bool finished_ = false;
};
Server* server;

void Server::listen() {
  if (options_.vgdb != options::Vgdb::kNo && !listener_.open(options_.vgdb_prefix))
    process_.log.verbose(fmt::format("vgdb will not reach this process: {}", std::strerror(errno)));
}

void Server::on_fork_child() {
  session.end();
  gdb.forget();
  listener_.close();
  listen();
}

void Server::serve_clients(Thread& thread) {
  PrivateFd client;
  while (const auto greeting = listener_.accept(client)) {
    Answer answer{false, "another gdb is attached\n"};
    if (options_.vgdb == options::Vgdb::kNo) {
      answer.text = "the program has turned --vgdb off\n";
    } else if (greeting->starts_with(kCommandGreeting)) {
      const bool was_conversing = std::exchange(conversing_, true);
      answer = run_monitor_command(thread, greeting->substr(kCommandGreeting.size()));
      conversing_ = was_conversing;
    } else if (*greeting == kGdbGreeting && !attached) {
      answer = {session.begin(client.get()), ""};
    }
    send_all(client.get(), (answer.understood ? kAccepted : kRefused) + answer.text);
  }
}

void Server::await_gdb(Thread& thread, std::string_view why) {
  if (listener_.descriptor() < 0) listen();
  if (listener_.descriptor() < 0)
    return process_.log.print("gdb cannot attach: the socket could not be opened");
  const std::string folder = libexec_path("");
  const std::string vgdb = fmt::format(
      "{} --pid={}{}", shell_word(folder.substr(0, folder.rfind("/libexec/")) + "/bin/mylna-vgdb"), getpid(),
      options_.vgdb_prefix.empty() ? "" : " --vgdb-prefix=" + shell_word(options_.vgdb_prefix));
  if (options_.gdb) {
    try {
      gdb.start(vgdb, environment_);
    } catch (const Error& error) {
      options_.vgdb = options::Vgdb::kNo;
      return process_.log.print(error.what());
    }
  } else {
    process_.log.print(fmt::format(
        "(action {}) vgdb me ... \n\nTO DEBUG THIS PROCESS USING GDB: start GDB like this\n  gdb {}\n"
        "and then give GDB the following command\n  target remote | {}\n",
        why, shell_word(os::kernel().executable), vgdb));
  }
  while (!attached && !has_fatal_signal()) {
    std::array<pollfd, 2> waiting{{{listener_.descriptor(), POLLIN}, {gdb.descriptor(), POLLIN}}};
    poll(waiting.data(), waiting.size(), -1);
    if (waiting[1].revents != 0) return;
    serve_clients(thread);
  }
}

// The world is stopped.
void Server::converse(Thread& thread, const Stop& stop) {
  if (!attached) return;
  conversing_ = true;
  session.report(thread, stop);
  Connection& connection = session.connection();
  for (bool stays = true; stays && attached;) {
    if (const auto packet = connection.next_packet()) {
      stays = session.handle(*packet);
      continue;
    }
    std::array<pollfd, 2> waiting{{{connection.descriptor(), POLLIN}, {listener_.descriptor(), POLLIN}}};
    poll(waiting.data(), waiting.size(), -1);
    if (waiting[1].revents != 0) serve_clients(thread);
    if (!connection.receive()) session.end();
  }
  conversing_ = false;
}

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
  const Address rip = thread.regs.rip, sp = thread.sp();
  const std::uint64_t flushes = translator.flush_count();
  stop_and_wait(thread, "on error", {SIGTRAP, "", true});
  if (thread.regs.rip != rip) take_detour(thread, rip, sp);
  // The rest of the present block knows nothing of gdb's wishes, so the instruction starts over if it can.
  constexpr std::uint64_t kLongestBlock = translate::kMaxBlockInstructions * x86::kMaxInstructionLength;
  const bool steps = session.orders(thread).motion != Motion::kRun;
  const bool must_see_more = steps || !session.watchpoints().empty() ||
                             translator.has_breakpoint(Range::sized(rip + 1, kLongestBlock));
  if (thread.resume != nullptr &&
      (translator.flush_count() != flushes || (must_see_more && !translator.is_intercepted(rip)))) {
    thread.redirect(rip);
  } else if (steps) {
    thread.interrupt();
  }
}

void Server::stop_at_exit(Thread& thread, int status, int signal) {
  const auto& events = options_.vgdb_stop_at;
  const bool wanted =
      events.has(StopEvent::kExit) || ((signal != 0 || status != 0) && events.has(StopEvent::kAbnormalExit));
  const bool crash_is_news =
      signal != 0 && (os::signal_bit(signal) & (os::kFaultSignals | os::signal_bit(SIGABRT))) != 0 &&
      !attached && (options_.gdb || process_.reporter.counts().contexts >= options_.vgdb_error);
  if (wanted || crash_is_news) stop_and_wait(thread, "at exit", {signal != 0 ? signal : SIGTRAP});
  finished_ = true;
  if (attached) {
    session.connection().send(signal != 0 ? fmt::format("X{:02x}", to_gdb_signal(signal))
                                          : fmt::format("W{:02x}", status & 0xFF));
    session.connection().close();
  }
  gdb.wait();
}

void Server::on_knock(Thread& thread) {
  if (os::shares_parents_memory()) return;
  const guest::StoppedWorld stopped(process_.world, thread);
  if (attached && !session.connection().receive()) session.end();
  const bool was_attached = attached;
  serve_clients(thread);
  if (!was_attached) return converse(thread, {});
  if (session.connection().take_interrupt()) converse(thread, {SIGINT});
}

bool Server::allows_signal(Thread& thread, const siginfo_t& info) {
  if (!attached || finished_ || os::shares_parents_memory()) return true;
  const int signal = info.si_signo;
  // A Ctrl-C on a shared terminal is gdb's, which passes it on.
  if (signal == SIGINT && info.si_code == SI_KERNEL && gdb.descriptor() >= 0) return false;
  Orders orders = session.orders(thread);
  if (orders.raised_signal != signal) {
    if (!session.reports_signal(signal) && orders.motion != Motion::kStep) return true;
    stop_world_when_released(thread);
    converse(thread, {signal});
    process_.world.resume();
    if (!attached) return signal != SIGINT && signal != SIGTRAP;
    orders = session.orders(thread);
    if (orders.signal != signal) return false;
  }
  orders.signal = orders.raised_signal = 0;
  session.set_orders(thread, orders);
  return true;
}

bool Server::steer(Thread& thread) {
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

}  // namespace

void check_watchpoints(Thread& thread, const tool::Site& site) {
  thread.save_extended_state();
  const Watchpoints& watchpoints = server->session.watchpoints();
  const auto fields = site.pc == os::kernel().return_instruction
                          ? watchpoints.changed()
                          : watchpoints.touched_by(thread, site.data_as<x86::Instruction>());
  if (!fields) return;
  Orders orders = server->session.orders(thread);
  orders.watchpoint = *fields;
  server->session.set_orders(thread, orders);
  thread.interrupt();
}

void start(Thread& thread, translate::Translator& translator, std::span<const char* const> environment) {
  os::debugger = server = new Server(translator, find_auxv(thread.sp()), environment);
  os::process().debug = [](Thread& stopped) { server->stop_at_error(stopped); };
  os::add_exit_hook([](Thread& last, int status, int signal) { server->stop_at_exit(last, status, signal); });
  server->listen();
  server->stop_at_start(thread);
}

bool steer(Thread& thread) {
  if (detour != nullptr && thread.regs.rip == detour->rip && thread.sp() == detour->sp)
    std::longjmp(detour->back, 1);
  return server->steer(thread);
}

void on_internal_failure() {
  Thread* thread = Thread::current();
  if (server != nullptr && thread != nullptr &&
      os::process().options.vgdb_stop_at.has(StopEvent::kInternalFailure))
    server->stop_and_wait(*thread, "on an internal failure", {SIGABRT});
}

std::string translation_statistics() { return server->translator.statistics(); }

void before_kill() {
  server->session.connection().close();
  server->gdb.wait();
}

}  // namespace mylna::gdbserver
