#pragma once

#include <atomic>
#include <csignal>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "gdbserver/connection.h"
#include "gdbserver/watchpoints.h"
#include "os/signals/signals.h"
#include "translate/translator.h"

namespace mylna::gdbserver {

using guest::Thread;

// Why the program has stopped.
struct Stop {
  int signal = SIGTRAP;
  std::string fields;  // for the stop reply, such as "watch:1234;"
  bool is_error = false;
  std::optional<siginfo_t> info;  // if the program has received the signal
};

// What gdb has told a thread to do, and how far the thread has come with it.
struct Orders {
  enum class Motion : std::uint8_t { kRun, kStep, kHold };

  Motion motion = Motion::kRun;
  int signal = 0;         // to be raised
  int raised_signal = 0;  // on its way, and not to be reported
  Address step_from = 0;
  int step_attempts = 0;
  std::string watchpoint;  // the fields of one that it has touched
};

// One gdb, from its arrival to its departure. Only orders and watchpoints are used while threads run.
class Session {
 public:
  explicit Session(translate::Translator& translator) : translator_(translator) {}

  bool begin(int socket);
  void end();
  Connection& connection() { return connection_; }

  // Tells gdb, if it is waiting. `thread` is the calling one, which has stopped the world.
  void report(Thread& thread, const Stop& stop);
  // Answers a packet. False if the program is to go on.
  bool handle(std::string_view packet);
  // The text appears in gdb's console.
  void print(std::string_view text);

  bool reports_signal(int signal) const { return (passed_signals_ & os::signal_bit(signal)) == 0; }
  bool catches_syscall(std::uint32_t number);
  const Watchpoints& watchpoints() const { return watchpoints_; }
  Orders orders(const Thread& thread);
  void set_orders(const Thread& thread, const Orders& orders);
  // Changes whenever held threads should look at their orders again.
  const std::atomic<int>& generation() const { return generation_; }

 private:
  std::string answer(std::string_view packet);
  std::string answer_query(std::string_view query);
  std::string transfer(std::string_view request);
  std::string set_register(std::string_view request);
  std::string set_point(std::string_view request, bool present);
  std::string run_command(std::string_view hex);
  void catch_syscalls(std::string_view request);
  void resume(std::string_view actions);
  void release_threads();

  translate::Translator& translator_;
  Connection connection_;
  Watchpoints watchpoints_;
  Thread* stopper_ = nullptr;
  Thread* selected_ = nullptr;
  std::string stop_reply_;
  siginfo_t stop_info_{};
  int stopped_tid_ = 0;
  bool gdb_waits_ = false;
  std::atomic<os::SignalSet> passed_signals_ = 0;

  std::mutex orders_mutex_;
  std::map<int, Orders> orders_;                            // by thread id
  std::optional<std::set<std::uint32_t>> caught_syscalls_;  // empty for all
  std::atomic<int> generation_ = 0;
};

// The helper that looks for watchpoints.
void check_watchpoints(Thread& thread, const tool::Site& site);

}  // namespace mylna::gdbserver
