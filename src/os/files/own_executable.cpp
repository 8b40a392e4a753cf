#include "os/files/own_executable.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "base/error.h"
#include "base/private_fd.h"
#include "base/raw_syscall.h"
#include "guest/memory.h"
#include "os/files/proc_self.h"

namespace mylna::os {
namespace {

PrivateFd& executable_file = *new PrivateFd;
struct stat executable_status;

bool leads_to_executable(int directory, Address path) {
  struct stat status {};
  return raw_syscall(SYS_newfstatat, directory, path, &status, 0) == 0 &&
         status.st_ino == executable_status.st_ino && status.st_dev == executable_status.st_dev;
}

}  // namespace

void note_executable(int fd) {
  kernel().executable = path_of_descriptor(fd);
  fstat(fd, &executable_status);
  if (!executable_file.duplicate(fd)) throw Error("cannot keep the program's file open: see 'ulimit -n'");
}

std::string executable_link() { return fmt::format("/proc/thread-self/fd/{}", executable_file.get()); }

std::string executable_path() {
  const std::string path = path_of_descriptor(executable_file.get());
  return leads_to_executable(AT_FDCWD, address_of(path.c_str())) ? path : executable_link();
}

std::optional<long> refuse_writing_executable(Thread& thread, const OpenRequest& request) {
  const std::uint64_t access = request.how.flags & O_ACCMODE;
  if (request.has(O_PATH) || (access != O_WRONLY && access != O_RDWR && !request.has(O_TRUNC)))
    return std::nullopt;
  Address path = request.path;
  while ((request.how.resolve & RESOLVE_IN_ROOT) != 0 && guest::read<char>(path) == '/') ++path;
  if (!leads_to_executable(request.directory, path)) return std::nullopt;
  // Every other error comes first.
  OpenRequest harmless = request;
  harmless.how.flags &= ~O_TRUNC;
  if (access == O_RDONLY) harmless.how.flags |= O_RDWR;
  const long result = harmless.perform(thread);
  if (result < 0) return result;
  close(static_cast<int>(result));
  return -ETXTBSY;
}

long truncate_file(Thread& thread, const Call& call) {
  const auto refusal = static_cast<long>(call.args[1]) < 0
                           ? std::nullopt
                           : refuse_writing_executable(thread, {AT_FDCWD, call.args[0], {O_WRONLY}});
  return refusal ? *refusal : blocking_syscall(thread, call);
}

}  // namespace mylna::os
