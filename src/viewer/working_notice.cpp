#include "viewer/working_notice.h"

#include <sys/time.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <csignal>
#include <cstdlib>
#include <string_view>
#include <tuple>

#include "base/terminal.h"

namespace mylna::viewer {
namespace {

constexpr int kSecondsOfSilence = 2;
volatile std::sig_atomic_t notices_shown = 0;

void write_notice(std::string_view text) { std::ignore = write(STDERR_FILENO, text.data(), text.size()); }

// A signal, because a second thread would slow every allocation down.
void show_notice(int /*signal*/) {
  const int saved_errno = errno;
  if (!shares_terminal(STDERR_FILENO)) {
    char seconds[16];
    const char* end = std::to_chars(seconds, std::end(seconds), kSecondsOfSilence + notices_shown).ptr;
    for (const std::string_view part :
         std::initializer_list<std::string_view>{kEraseLine, "Working on the report, ", {seconds, end}, " s"})
      write_notice(part);
    notices_shown = notices_shown + 1;
  }
  errno = saved_errno;
}

}  // namespace

void start_working_notice() {
  const char* terminal = std::getenv("TERM");
  if (isatty(STDERR_FILENO) == 0 || (terminal != nullptr && std::string_view(terminal) == "dumb")) return;
  std::signal(SIGALRM, show_notice);
  const itimerval times{.it_interval = {1, 0}, .it_value = {kSecondsOfSilence, 0}};
  setitimer(ITIMER_REAL, &times, nullptr);
}

void end_working_notice() {
  std::signal(SIGALRM, SIG_IGN);
  if (notices_shown != 0) write_notice(kEraseLine);
  notices_shown = 0;
}

}  // namespace mylna::viewer
