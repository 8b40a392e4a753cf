// Reads debug information and opens outputs for the processes of a run; see broker/broker.h. Its arguments
// are the beginnings of the outputs' paths.

#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "broker/server.h"
#include "broker/services.h"
#include "cli/run_main.h"
#include "dwarf/symbol_session.h"

namespace {

// Undoes what the guest may have left behind, and keeps a crash from leaving a core file.
void reset_inherited_state() {
  std::signal(SIGALRM, SIG_DFL);
  std::signal(SIGINT, SIG_IGN);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
}

bool has_shared_socket() {
  int type = 0;
  socklen_t size = sizeof type;
  return getsockopt(mylna::broker::kSharedSocket, SOL_SOCKET, SO_TYPE, &type, &size) == 0 &&
         type == SOCK_SEQPACKET;
}

}  // namespace

int main(int argc, char** argv) {
  using namespace mylna;
  if (!has_shared_socket()) {
    std::fputs("mylna-broker: this program is started by mylna, not by hand\n", stderr);
    return 1;
  }
  reset_inherited_state();
  if (chdir("/") != 0) return 1;

  dwarf::Debuginfod debuginfod;
  broker::serve(arguments_of(argc, argv), [&](std::string_view greeting) -> broker::Session {
    const auto session =
        std::make_shared<dwarf::SymbolSession>(debuginfo::protocol::Greeting::decode(greeting), debuginfod);
    return [session](const broker::Channel& channel) { return session->serve_request(channel); };
  });
  return 0;
}
