#include "base/fatal.h"

#include <fmt/core.h>
#include <sysexits.h>
#include <unistd.h>

#include <atomic>

namespace mylna {
namespace {
std::atomic<void (*)(std::string_view)> failure_reporter;
}

void set_failure_reporter(void (*reporter)(std::string_view)) { failure_reporter = reporter; }

void internal_failure(std::string_view what) {
  // Taken away first, so that a failure inside the reporter still ends with a message.
  if (auto* reporter = failure_reporter.exchange(nullptr)) {
    reporter(what);
  } else {
    fmt::print(stderr, "mylna: internal failure, not a fault of your program: {}\n", what);
  }
  _exit(EX_SOFTWARE);
}

}  // namespace mylna
