#pragma once

#include "gdbserver/gdb_process.h"
#include "gdbserver/listener.h"
#include "gdbserver/session.h"
#include "os/debugger.h"

namespace mylna::gdbserver {

// Decides when the program stops (stops.cpp), and serves whoever comes then (clients.cpp).
class Server final : public os::Debugger {
 public:
  Server(translate::Translator& instance, std::span<const char* const> environment)
      : translator(instance), session(instance), environment_(environment) {}

  void listen();
  void stop_at_start(Thread& thread);
  void stop_at_error(Thread& thread);
  void stop_at_exit(Thread& thread, int status, int signal);
  void stop_and_wait(Thread& thread, std::string_view why, const Stop& stop = {});
  bool steer(Thread& thread);
  void handle_syscall(Thread& thread, Address next_pc);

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
  void stop_at_syscall(Thread& thread, std::string_view event, std::uint32_t number);
  void take_detour(Thread& thread, Address rip, Address sp);

  tool::Process& process_ = os::process();
  options::Options& options_ = process_.options;
  const std::span<const char* const> environment_;
  Listener listener_;
  bool conversing_ = false;  // or running a command: an error on the way must not stop again
  int last_signal_shown_ = 0;
  bool finished_ = false;
};

}  // namespace mylna::gdbserver
