#pragma once

#include <linux/perf_event.h>

#include <cstdint>
#include <span>
#include <unordered_map>

#include "sampler/recording.h"

namespace mylna::sampler {

// Follows processes, threads and mappings through the kernel's records, and unwinds the samples among them.
class PerfRecords {
 public:
  using Bytes = std::span<const std::uint8_t>;

  explicit PerfRecords(Recording& recording) : recording_(recording) {}

  // Asks for the records, and the layout, that this class reads.
  static void describe(perf_event_attr& attributes);
  static std::uint64_t time_of(Bytes record);

  // For what existed before the events did.
  void add_running_thread(pid_t process, pid_t thread);
  void add_event(std::uint64_t id, pid_t thread) { thread_of_event_[id] = thread; }
  // Records must come in the order of their times.
  void read(Bytes record);
  bool cuts_many_stacks() const { return cuts_many_stacks_; }
  std::int64_t kernel_samples() const { return kernel_samples_; }

 private:
  struct Process {
    CodeMap code;
    std::string command;
    int threads = 0;
  };
  struct Thread {
    ThreadLabel label;
    // A thread that starts while the sampler attaches can both inherit events and get its own. Only the
    // events that were opened on this thread count.
    pid_t counted_through = 0;
  };

  Process& process_of(pid_t process);
  Thread& thread_of(pid_t process, pid_t thread);
  void read_sample(Bytes record);
  void note_cut(int weight);
  void read_name(Bytes record);
  void read_fork(Bytes record);
  void read_exit(Bytes record);

  Recording& recording_;
  std::unordered_map<pid_t, Process> processes_;
  std::unordered_map<pid_t, Thread> threads_;
  std::unordered_map<std::uint64_t, pid_t> thread_of_event_;
  std::int64_t kernel_samples_ = 0;
  int recent_cuts_ = 0;
  bool cuts_many_stacks_ = false;
};

}  // namespace mylna::sampler
