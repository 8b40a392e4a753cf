#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <cstring>

#include "base/error.h"
#include "base/install_paths.h"
#include "base/raw_syscall.h"
#include "gdbserver/control.h"
#include "gdbserver/monitor.h"
#include "gdbserver/rendezvous.h"
#include "gdbserver/server.h"
#include "os/tasks/task.h"
#include "os/tasks/termination.h"

namespace mylna::gdbserver {
namespace {

std::string shell_word(std::string_view text) {
  if (text.find_first_not_of("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-") ==
      text.npos)
    return std::string(text);
  std::string quoted = "'";
  for (const char byte : text) quoted += byte == '\'' ? "'\\''" : std::string(1, byte);
  return quoted + '\'';
}

// The user must be able to end a wait for gdb. Signals that the program handles wait until it goes on.
os::SignalSet mask_while_waiting() {
  constexpr os::SignalSet kFromUser =
      os::signal_bit(SIGINT) | os::signal_bit(SIGTERM) | os::signal_bit(SIGHUP);
  const os::ThreadSignals& signals = os::thread_signals();
  os::SignalSet mask = os::is_ending() ? ~kFromUser : signals.mask;
  for (int signal = 1; signal <= os::kSignalCount && !os::is_ending(); ++signal) {
    if ((*signals.actions)[signal].handler != os::SignalAction::kDefault) mask |= os::signal_bit(signal);
  }
  return mask & ~os::kFaultSignals;
}

bool has_fatal_signal() {
  const os::ThreadSignals& signals = os::thread_signals();
  const os::SignalSet pending = signals.pending_set() & ~signals.held();
  if (os::is_ending()) return pending != 0;
  for (int signal = 1; signal <= os::kSignalCount; ++signal) {
    if ((pending & os::signal_bit(signal)) != 0 &&
        (*signals.actions)[signal].handler == os::SignalAction::kDefault)
      return true;
  }
  return false;
}

}  // namespace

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
  // Signals come in only during ppoll, so that none falls between the test and the wait.
  os::set_host_mask(~os::SignalSet{0});
  const os::SignalSet mask = mask_while_waiting();
  while (!attached && !has_fatal_signal()) {
    std::array<pollfd, 2> waiting{{{listener_.descriptor(), POLLIN}, {gdb.descriptor(), POLLIN}}};
    raw_syscall(SYS_ppoll, waiting.data(), waiting.size(), nullptr, &mask, sizeof mask);
    if (waiting[1].revents != 0) break;
    serve_clients(thread);
  }
  os::set_host_mask_unless_pending(thread, os::thread_signals().mask);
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

void Server::on_knock(Thread& thread) {
  if (os::shares_parents_memory()) return;
  const guest::StoppedWorld stopped(process_.world, thread);
  if (attached && !session.connection().receive()) session.end();
  const bool was_attached = attached;
  serve_clients(thread);
  if (!was_attached) return converse(thread, {});
  if (session.connection().take_interrupt()) converse(thread, {SIGINT});
}

}  // namespace mylna::gdbserver
