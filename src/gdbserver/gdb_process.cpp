#include "gdbserver/gdb_process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <vector>

#include "base/error.h"
#include "base/raw_syscall.h"
#include "base/text.h"
#include "options/environment.h"
#include "os/signals/signals.h"

namespace mylna::gdbserver {
namespace {

std::string find_gdb(std::string_view search_path) {
  for (const std::string_view folder : split(search_path, ':')) {
    std::string path = std::string(folder.empty() ? "." : folder) + "/gdb";
    if (access(path.c_str(), X_OK) == 0) return path;
  }
  throw Error("--gdb: there is no gdb in PATH");
}

[[noreturn]] void become_gdb(const char* const* argv, const char* const* envp, int alive) {
  constexpr int kAliveFd = 3;
  // The program's own streams may be redirected.
  if (const int terminal = open("/dev/tty", O_RDWR); terminal >= 0) {
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(terminal, stream);
  }
  dup2(alive, kAliveFd);
  raw_syscall(SYS_close_range, kAliveFd + 1, ~0U, 0);
  os::set_host_mask(0);
  execve(argv[0], const_cast<char* const*>(argv), const_cast<char* const*>(envp));
  _exit(127);
}

}  // namespace

void GdbProcess::start(const std::string& vgdb_command, std::span<const char* const> environment) {
  std::vector<const char*> envp(environment.begin(), environment.end());
  envp.push_back(nullptr);
  const std::string gdb = find_gdb(options::Environment(envp.data()).get("PATH").value_or("/usr/bin:/bin"));
  const std::string connect = "target remote | " + vgdb_command;
  const std::array<const char*, 8> argv{
      gdb.c_str(), "-q", "-iex", "set sysroot /", "-ex", connect.c_str(), os::kernel().executable.c_str(),
      nullptr};
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) throw Error("--gdb: the program has left no descriptor free");
  // With no exit signal, and by way of a process that ends at once.
  const long middle = raw_syscall(SYS_clone, 0);
  if (middle == 0) {
    if (raw_syscall(SYS_clone, SIGCHLD) == 0) become_gdb(argv.data(), envp.data(), ends[1]);
    _exit(0);
  }
  close(ends[1]);
  alive_.adopt(ends[0]);
  if (middle > 0) waitpid(static_cast<pid_t>(middle), nullptr, __WCLONE);
}

void GdbProcess::wait() {
  for (pollfd ended{alive_.get(), POLLIN}; alive_ && poll(&ended, 1, -1) < 0 && errno == EINTR;) {
  }
  forget();
}

}  // namespace mylna::gdbserver
