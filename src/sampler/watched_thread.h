#pragma once

#include <map>
#include <memory>
#include <optional>

#include "sampler/descriptor.h"
#include "sampler/recording.h"
#include "sampler/source.h"

namespace mylna::sampler {

struct WatchedProcess {
  CodeMap code;
  std::string command;
  Clock::time_point read_at;  // from /proc
  Clock::time_point no_retry_before;
};

// Looks at one traced thread and shares its time, CPU or wall, out among the stacks that it is seen in.
// The time between two looks goes half to each, which stays fair when looks come late on a busy machine.
class WatchedThread {
 public:
  struct Settings {
    Recording& recording;
    Nanoseconds period;
    bool wall_clock;
  };

  WatchedThread(const Settings& settings, std::shared_ptr<WatchedProcess> process, pid_t pid, pid_t tid);

  // Looks without disturbing the thread. Returns true if that is not enough: then stop it and call
  // look_at_stopped().
  bool look();
  void look_at_stopped(const Registers& registers, bool was_waiting);
  // The thread is known to be where it last was.
  void extend_last_look();
  // Call at every stop. Waiting for a CPU at the place of a stop must not look like work done there.
  void note_stop();

  // At its end a thread may have CPU time in which it was never seen. A new thread inherits that, so many
  // brief threads get their share through the few that are seen.
  Nanoseconds finish();
  void inherit(Nanoseconds unseen) { charged_until_ -= unseen; }

 private:
  using StackId = Recording::StackId;

  std::optional<Nanoseconds> cpu_time() const;
  std::optional<Registers> registers_if_asleep() const;
  Stack take_stack(const Registers& registers);
  void reread_process();
  void saw(std::optional<StackId> stack);
  void charge(StackId stack, Nanoseconds time);

  Settings settings_;
  std::shared_ptr<WatchedProcess> process_;
  ThreadLabel label_;
  Clock::time_point named_at_;
  Descriptor schedstat_;
  Descriptor syscall_;

  std::optional<StackId> last_stack_;  // none while a thread sleeps and only CPU time counts
  Nanoseconds charged_until_{};        // by the chosen clock
  Nanoseconds fraction_;               // of a period, carried on; starts at random, so rounding is fair
  // While schedstat still reads the same, the thread has not been on a CPU.
  std::string schedstat_at_rest_;

  // /proc shows only the pc and stack pointer of a sleeping thread. Where unwinding needs more, one stop
  // teaches the other registers of that place, which is known by its stack pointer and inner frames.
  using Place = std::pair<Address, StackId>;
  std::map<Place, Registers> learned_;
  std::optional<Place> place_to_learn_;
};

}  // namespace mylna::sampler
