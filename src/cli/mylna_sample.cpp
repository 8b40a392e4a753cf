// `mylna --tool=sample`: the launcher executes this program with the user's arguments.

#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "base/error.h"
#include "options/help.h"
#include "options/parser.h"
#include "sampler/session.h"

namespace {

// The program has left its own core file, if there was to be one.
void die_of(int signal) {
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  std::signal(signal, SIG_DFL);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  sigprocmask(SIG_UNBLOCK, &only, nullptr);
  raise(signal);
}

}  // namespace

int main(int argc, char** argv) {
  using namespace mylna;
  try {
    const options::Options options = options::parse({argv + 1, argv + argc}, options::Environment(environ));
    if (options.action != options::Action::kRun) {
      fmt::print("{}", options::information(options, argv[0]));
      return 0;
    }
    const int status = sampler::run_session(options, report::Log(options));
    if (WIFSIGNALED(status)) die_of(WTERMSIG(status));
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
  } catch (const Error& error) {
    fmt::print(stderr, "mylna: {}\n", error.what());
    return error.exit_status();
  }
}
