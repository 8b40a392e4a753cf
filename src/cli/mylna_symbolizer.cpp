// The helper behind RemoteSymbolizer: it answers requests on a socket until that closes.

#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "debuginfo/channel.h"
#include "debuginfo/protocol.h"
#include "dwarf/dwarf_symbolizer.h"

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

}  // namespace

int main(int argc, char** argv) {
  using mylna::debuginfo::Channel;
  namespace protocol = mylna::debuginfo::protocol;

  const auto arguments = protocol::Arguments::decode({argv + 1, argv + argc});
  Channel channel;
  if (!arguments || !channel.socket.adopt(protocol::kHelperFd)) {
    std::fputs("mylna-symbolizer: this program is started by mylna, not by hand\n", stderr);
    return 1;
  }
  reset_inherited_state();
  if (chdir(arguments->working_directory.c_str()) != 0 && chdir("/") != 0) return 1;

  mylna::dwarf::DwarfSymbolizer symbolizer(arguments->settings);
  while (const auto request = channel.receive(Channel::kNever)) {
    // The client ends a helper that hangs, but the client may be gone by then.
    alarm(2 + arguments->patience_ms / 500);
    const auto answer = protocol::answer(*request, symbolizer);
    alarm(0);
    if (!answer || !channel.send(*answer, Channel::kNever)) break;
  }
  _exit(0);  // freeing the debug information would only take time
}
