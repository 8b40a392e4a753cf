#include "sampler/target.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <sstream>

#include "base/error.h"
#include "sampler/proc.h"

namespace mylna::sampler {
namespace {

constexpr int kNotExecutable = 126;
constexpr int kNotFound = 127;

std::string find_program(const std::string& name) {
  if (name.find('/') != std::string::npos) return name;
  const char* search_path = std::getenv("PATH");
  std::istringstream folders(std::string(search_path != nullptr ? search_path : "/bin:/usr/bin") + ':');
  std::string unusable;
  for (std::string folder; std::getline(folders, folder, ':');) {
    std::string path = (folder.empty() ? "." : folder) + '/' + name;
    struct stat status {};
    if (stat(path.c_str(), &status) != 0 || S_ISDIR(status.st_mode)) continue;
    if (access(path.c_str(), X_OK) == 0) return path;
    if (unusable.empty()) unusable = path;
  }
  if (unusable.empty()) throw Error(fmt::format("{}: command not found", name), kNotFound);
  return unusable;
}

std::string resolved(const std::string& path) {
  std::array<char, PATH_MAX> buffer{};
  return realpath(path.c_str(), buffer.data()) != nullptr ? buffer.data() : path;
}

struct Pipe {
  explicit Pipe(int flags) {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC | flags) != 0)
      throw Error(fmt::format("cannot make a pipe: {}", std::strerror(errno)));
    reader = Descriptor(ends[0]);
    writer = Descriptor(ends[1]);
  }
  Descriptor reader;
  Descriptor writer;
};

}  // namespace

Target Target::launch(const std::vector<std::string>& command) {
  Target target;
  target.program_ = find_program(command.front());
  target.executable_ = resolved(target.program_);
  std::vector<std::string> words = command;
  std::vector<char*> argv;
  for (std::string& word : words) {
    target.command_ += (argv.empty() ? "" : " ") + word;
    argv.push_back(word.data());
  }
  argv.push_back(nullptr);

  Pipe gate(0);
  Pipe exec_error(O_NONBLOCK);
  target.pid_ = fork();
  if (target.pid_ < 0) throw Error(fmt::format("cannot start {}: {}", target.program_, std::strerror(errno)));
  if (target.pid_ == 0) {
    gate.writer = Descriptor();
    char go = 0;
    if (read(gate.reader.get(), &go, 1) != 1) _exit(1);
    execv(target.program_.c_str(), argv.data());
    const int cause = errno;
    _exit(write(exec_error.writer.get(), &cause, sizeof cause) > 0 ? kNotExecutable : 1);
  }
  target.gate_ = std::move(gate.writer);
  target.exec_error_ = std::move(exec_error.reader);
  return target;
}

Target Target::attach(pid_t process) {
  Target target;
  target.pid_ = proc::status_number(process, "Tgid");
  if (target.pid_ == 0) throw Error(fmt::format("there is no process {}", process));
  if (target.pid_ == getpid()) throw Error(fmt::format("process {} is the sampler itself", process));
  if (const Descriptor maps(open(proc::path(process, "maps").c_str(), O_RDONLY | O_CLOEXEC)); !maps) {
    throw Error(
        fmt::format("process {} is not ours to trace: {} (run mylna as the process's user, or as root)",
                    process, std::strerror(errno)));
  }
  target.command_ = proc::command(target.pid_);
  target.executable_ = resolved(proc::path(target.pid_, "exe"));
  target.pidfd_ = Descriptor(static_cast<int>(syscall(SYS_pidfd_open, target.pid_, 0)));
  if (target.has_ended()) throw Error(fmt::format("process {} has ended", process));
  return target;
}

std::vector<pid_t> Target::processes() const { return held() ? std::vector{pid_} : proc::family(pid_); }

void Target::release() {
  // A failure means that the child was killed, which has_ended() will tell.
  if (held() && write(gate_.get(), "", 1) != 1) kill(pid_, SIGKILL);
  gate_ = Descriptor();
}

bool Target::has_ended() {
  if (wait_status_) return true;
  if (launched()) {
    // Only looks, since a tracer's stops must stay for the tracer.
    siginfo_t info{};
    waitid(P_PID, pid_, &info, WEXITED | WNOHANG | WNOWAIT);
    if (info.si_pid == 0 || info.si_code == CLD_TRAPPED || info.si_code == CLD_STOPPED) return false;
    waitpid(pid_, &wait_status_.emplace(), 0);
    return true;
  }
  pollfd ended{pidfd_.get(), POLLIN, 0};
  return pidfd_ ? poll(&ended, 1, 0) > 0 : kill(pid_, 0) != 0 && errno == ESRCH;
}

void Target::check_started() const {
  int cause = 0;
  if (read(exec_error_.get(), &cause, sizeof cause) != sizeof cause) return;
  if (cause == ENOENT && access(program_.c_str(), F_OK) == 0) {
    throw Error(fmt::format("{}: its interpreter does not exist", program_), kNotExecutable);
  }
  const char* reason = cause == ENOEXEC ? "not an x86-64 ELF program or a #! script" : std::strerror(cause);
  throw Error(fmt::format("{}: {}", program_, reason), cause == ENOENT ? kNotFound : kNotExecutable);
}

}  // namespace mylna::sampler
