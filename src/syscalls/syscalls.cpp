#include "syscalls/syscalls.h"

#include "syscalls/interpreter.h"
#include "syscalls/io_uring/tracker.h"

namespace mylna::syscalls {

void Effects::before(Observer& observer) {
  io_uring::before_call(call_, observer);
  report_inputs(call_, saved_, observer);
}

void Effects::after(std::int64_t result, Observer& observer) {
  report_outputs(call_, result, saved_, observer);
  io_uring::after_call(call_, result, observer);
}

}  // namespace mylna::syscalls
