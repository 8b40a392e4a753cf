#include "report/run_status.h"

#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>

#include "base/own_limits.h"
#include "base/private_fd.h"

namespace mylna::report {
namespace {

using RunEvents = std::atomic<unsigned>;

RunEvents own_run_events;
std::atomic<RunEvents*> run_events = &own_run_events;
PrivateFd run_events_file;

void map_run_events() {
  void* shared =
      mmap(nullptr, sizeof(RunEvents), PROT_READ | PROT_WRITE, MAP_SHARED, run_events_file.get(), 0);
  if (shared == MAP_FAILED) return;
  run_events = static_cast<RunEvents*>(shared);
  *run_events |= own_run_events;
}

bool run_has(RunEvent event) { return (*run_events & static_cast<unsigned>(event)) != 0; }

}  // namespace

void note_in_run(RunEvent event) { *run_events |= static_cast<unsigned>(event); }

int share_run_status() {
  if (run_events_file) return run_events_file.get();
  const UnlimitedFileSize unlimited;
  rlimit size_limit{};
  getrlimit(RLIMIT_FSIZE, &size_limit);
  if (size_limit.rlim_cur >= sizeof(RunEvents) &&
      with_descriptor_room([] { return run_events_file.adopt(memfd_create("mylna", MFD_CLOEXEC)); }) &&
      ftruncate(run_events_file.get(), sizeof(RunEvents)) == 0) {
    map_run_events();
  } else {
    run_events_file.reset();
  }
  return run_events_file.get();
}

void inherit_run_status(int descriptor) {
  if (run_events_file.adopt(descriptor)) map_run_events();
}

std::optional<std::string_view> reason_to_fail(const options::Options& options) {
  if (options.first_pid != getpid()) return std::nullopt;
  if (run_has(RunEvent::kOutputLost)) return "an output could not be written";
  if (options.strict && run_has(RunEvent::kError)) return "--strict: a process of this run had errors";
  if (options.strict && run_has(RunEvent::kUncheckedHeap))
    return "--strict: the heap of a static program was not checked";
  return std::nullopt;
}

int failure_status(const options::Options& options) {
  return (options.error_exitcode & 0xFF) != 0 ? options.error_exitcode & 0xFF : 1;
}

int final_status(const options::Options& options, const Log& log, int status) {
  auto reason = reason_to_fail(options);
  if (!reason && options.is_wrapper && options.first_pid == getpid() && run_has(RunEvent::kUnfollowedChild))
    reason =
        "--strict: only the shell was checked; --trace-children=yes checks the programs that a script starts";
  if ((status & 0xFF) != 0 || !reason) return status;
  log.print(fmt::format("The exit status is {}: {}", failure_status(options), *reason));
  return failure_status(options);
}

}  // namespace mylna::report
