// `mylna --tool=sample`: mylna-runtime executes this program with the user's arguments, once they are
// checked.

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "cli/broker_environment.h"
#include "cli/run_main.h"
#include "options/parser.h"
#include "report/run_status.h"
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
  return run_main("mylna", [&] {
    const options::Options options = options::parse(arguments_of(argc, argv), options::Environment(environ));
    char** end = environ;
    while (*end != nullptr) ++end;
    broker::the_broker().configure({.environment = broker_environment(options, {environ, end})});
    const report::Log log(options);
    const int status = sampler::run_session(options, log);
    if (WIFSIGNALED(status)) die_of(WTERMSIG(status));
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status)
                               : report::final_status(options, log, WEXITSTATUS(status));
  });
}
