#include "syscalls/syscalls.h"

#include "syscalls/aio_tracker.h"
#include "syscalls/interpreter.h"
#include "syscalls/io_uring/tracker.h"

namespace mylna::syscalls {

void Effects::before(Observer& observer) {
  io_uring::before_call(call_, observer);
  report_inputs(call_, saved_, observer);
  aio::before_call(call_, observer);
}

void Effects::after(std::int64_t result, Observer& observer) {
  report_outputs(call_, result, saved_, observer);
  io_uring::after_call(call_, result, observer);
  aio::after_call(call_, result, observer);
}

bool collect_completions(Observer& observer) {
  const bool found = io_uring::collect(observer);
  return aio::collect(observer) || found;
}

void lock_for_fork() {
  io_uring::mutex().lock();
  aio::mutex().lock();
}

void unlock_after_fork() {
  aio::mutex().unlock();
  io_uring::mutex().unlock();
}

}  // namespace mylna::syscalls
