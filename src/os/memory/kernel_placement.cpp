#include "os/memory/kernel_placement.h"

#include <fcntl.h>
#include <unistd.h>

#include <vector>

#include "base/proc_files.h"
#include "base/raw_syscall.h"

namespace mylna::os {

std::string read_host_maps(std::size_t expected_size) {
  const int fd = open_in_proc("thread-self/maps", O_RDONLY);
  std::string text;
  text.reserve(expected_size);
  std::array<char, 8192> piece;
  for (ssize_t got = 0; fd >= 0 && (got = read(fd, piece.data(), piece.size())) > 0;)
    text.append(piece.data(), got);
  if (fd >= 0) close(fd);
  return text;
}

long map_below(Address end, const std::function<long()>& map) {
  // The kernel maps nothing in the gap that the runtime's stack grows into.
  const Address host_stack = address_of(environ) - 64 * kMiB;
  // Our own allocations change the map, so they come before the reading that counts.
  const std::size_t room = 2 * read_host_maps().size();
  std::vector<Range> gaps;
  gaps.reserve(room / 32);
  const std::string maps = read_host_maps(room);
  for (std::size_t line = 0; line < maps.size(); line = maps.find('\n', line) + 1) {
    char* rest = nullptr;
    const Address start = std::strtoull(&maps[line], &rest, 16);
    const Range gap{end, std::min(start, page_down(host_stack))};
    if (!gap.empty()) gaps.push_back(gap);
    end = std::max<Address>(end, std::strtoull(rest + 1, nullptr, 16));
  }
  std::erase_if(gaps, [](Range gap) {
    constexpr int kFlags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE;
    return syscall_failed(raw_syscall(SYS_mmap, gap.start, gap.size(), PROT_NONE, kFlags, -1));
  });
  const long result = map();
  for (const Range gap : gaps) raw_syscall(SYS_munmap, gap.start, gap.size());
  return result;
}

}  // namespace mylna::os
