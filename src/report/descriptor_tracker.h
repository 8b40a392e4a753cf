#pragma once

#include <map>
#include <mutex>
#include <string>

#include "report/reporter.h"

namespace mylna::report {

// --track-fds: remembers where each of the guest's descriptors was opened and closed, and reports
// misuse and those left open. Make it before the guest starts; any thread may call it.
class DescriptorTracker {
 public:
  DescriptorTracker(const options::Options& options, Reporter& reporter, const Log& log);

  // After a system call that made or closed `fd`.
  void opened(int fd, Stack stack);
  void closed(int fd, Stack stack);
  void closed_range(unsigned first, unsigned last, const Stack& stack);

  // A system call was given `fd` and failed with EBADF. Nothing is reported if `fd` is in fact open.
  Verdict misused(int fd, bool by_close, const Thread& thread, Stack stack);

  // After Reporter::program_ended().
  Verdict report_open();

 private:
  struct History {
    std::string path;
    Stack opened_at;
    Stack closed_at;
    bool inherited = false;
    bool open = true;
  };

  const options::Options& options_;
  Reporter& reporter_;
  const Log& log_;
  std::mutex mutex_;
  std::map<int, History> histories_;
};

}  // namespace mylna::report
