#include "os/files/proc_maps.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "base/raw_syscall.h"
#include "guest/layout.h"
#include "guest/memory.h"
#include "os/files/proc_self.h"
#include "syscalls/kernel_abi.h"

namespace mylna::os {
namespace {

using FileId = std::pair<dev_t, ino_t>;

struct MapsCopy {
  FileId file;
  std::string real_path;
  int pid;
};
std::mutex copies_mutex;
auto& maps_copies = *new std::map<int, MapsCopy>;  // by descriptor
std::atomic<bool> has_maps_copies;

// Up to the lines of the runtime, which lie above the guest's.
std::string read_guest_maps(int fd) {
  std::string kept;
  std::string unread;
  std::array<char, 4096> piece;
  for (ssize_t got = 0; (got = read(fd, piece.data(), piece.size())) > 0;) {
    unread.append(piece.data(), got);
    for (std::size_t end = 0; (end = unread.find('\n')) != std::string::npos; unread.erase(0, end + 1)) {
      const Address address = std::strtoull(unread.c_str(), nullptr, 16);
      if (address >= guest::kGuestEnd) return kept;
      const std::string_view line(unread.data(), end);
      const char* name = address == kernel().vdso.start       ? "[vdso]"
                         : address == guest::kBreakZone.start ? "[heap]"
                                                              : nullptr;
      kept += name != nullptr ? fmt::format("{:72} {}\n", line, name) : fmt::format("{}\n", line);
    }
  }
  return kept;
}

// The limit on file sizes may forbid it.
bool fill_copy(int copy, int real) {
  const std::string text = read_guest_maps(real);
  rlimit size{};
  getrlimit(RLIMIT_FSIZE, &size);
  return size.rlim_cur >= text.size() && pwrite(copy, text.data(), text.size(), 0) >= 0 &&
         ftruncate(copy, static_cast<off_t>(text.size())) == 0;
}

FileId id_of_file(int fd) {
  struct stat status {};
  fstat(fd, &status);
  return {status.st_dev, status.st_ino};
}

// Of the real file, if `fd` is a copy. In a child of fork that file is the parent's, and its copy stays as it
// is.
std::optional<std::string> real_path_of(int fd, bool forget) {
  const std::lock_guard lock(copies_mutex);
  const auto found = maps_copies.find(fd);
  if (found == maps_copies.end()) return std::nullopt;
  const bool is_copy = found->second.file == id_of_file(fd);
  if (is_copy && found->second.pid != getpid()) return std::nullopt;
  if (is_copy && !forget) return found->second.real_path;
  maps_copies.erase(found);
  has_maps_copies = !maps_copies.empty();
  return std::nullopt;
}

long query_mapping(int real, const Call& call) {
  const long result = raw_syscall(SYS_ioctl, real, call.args[1], call.args[2]);
  if (result != 0 || static_cast<std::uint32_t>(call.args[1]) != syscalls::kQueryMapping) return result;
  const auto start = guest::read<Address>(call.args[2] + offsetof(syscalls::MappingQuery, start));
  return start >= guest::kGuestEnd ? -ENOENT : 0;
}

}  // namespace

void hide_runtime_mappings(int fd, bool closes_on_exec) {
  const std::string real_path = path_of_descriptor(fd);
  const int copy = memfd_create("maps", MFD_CLOEXEC);
  if (copy < 0) return;
  if (fill_copy(copy, fd) && dup3(copy, fd, closes_on_exec ? O_CLOEXEC : 0) == fd) {
    const std::lock_guard lock(copies_mutex);
    maps_copies[fd] = {id_of_file(fd), real_path, getpid()};
    has_maps_copies = true;
  } else {
    lseek(fd, 0, SEEK_SET);
  }
  close(copy);
}

void note_possible_maps_copy(int fd) {
  if (!has_maps_copies) return;
  const FileId file = id_of_file(fd);
  const std::lock_guard lock(copies_mutex);
  const auto same =
      std::ranges::find_if(maps_copies, [file](const auto& each) { return each.second.file == file; });
  if (same != maps_copies.end()) maps_copies[fd] = same->second;
}

std::optional<long> access_maps_copy(const Call& call) {
  const bool at_position = call.number == SYS_read || call.number == SYS_readv;
  const bool at_start = (call.number == SYS_pread64 || call.number == SYS_preadv) && call.args[3] == 0;
  if (!has_maps_copies || !(at_position || at_start || call.number == SYS_ioctl || call.number == SYS_close))
    return std::nullopt;
  const auto fd = static_cast<int>(call.args[0]);
  const auto real_path = real_path_of(fd, call.number == SYS_close);
  if (!real_path || (at_position && lseek(fd, 0, SEEK_CUR) != 0)) return std::nullopt;
  // The others are about the descriptor itself.
  constexpr unsigned kProcfsRequests = 'f';
  if (call.number == SYS_ioctl && _IOC_TYPE(call.args[1]) != kProcfsRequests) return std::nullopt;
  const int real = open(real_path->c_str(), O_RDONLY | O_CLOEXEC);
  if (real < 0) return std::nullopt;
  std::optional<long> result;
  if (call.number == SYS_ioctl) {
    result = query_mapping(real, call);
  } else {
    fill_copy(fd, real);
  }
  close(real);
  return result;
}

}  // namespace mylna::os
