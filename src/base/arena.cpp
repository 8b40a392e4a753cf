#include "base/arena.h"

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <cerrno>
#include <cstring>

#include "base/error.h"

namespace mylna {
namespace {

std::uint8_t* reserve(Address address, std::size_t size, int protection, int flags) {
  void* memory = mmap(pointer_to(address), size, PROT_READ | PROT_WRITE | protection,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | flags, -1, 0);
  if (memory != MAP_FAILED) {
    madvise(memory, size, MADV_DONTDUMP);
    return static_cast<std::uint8_t*>(memory);
  }
  const char* cause = std::strerror(errno);
  rlimit limit{};
  if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) {
    cause = "the address space is limited; lift the limit with 'ulimit -v unlimited'";
  } else if (getrlimit(RLIMIT_DATA, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) {
    cause = "the data size is limited; lift the limit with 'ulimit -d unlimited'";
  }
  throw Error(fmt::format("cannot reserve {} MiB of address space: {}", (size + kMiB - 1) / kMiB, cause));
}

}  // namespace

std::uint8_t* reserve_memory(std::size_t size, int extra_protection) {
  return reserve(0, size, extra_protection, 0);
}

std::uint8_t* reserve_memory_at(Address address, std::size_t size, int extra_protection) {
  return reserve(address, size, extra_protection, MAP_FIXED_NOREPLACE);
}

void prefer_huge_pages(void* start, std::size_t bytes) {
  constexpr std::size_t kSmallPart = 1 * kMiB;
  if (bytes > 4 * kSmallPart)
    madvise(static_cast<std::uint8_t*>(start) + kSmallPart, bytes - kSmallPart, MADV_HUGEPAGE);
}

void discard_memory(void* start, std::size_t size) {
  // It stops at a locked page, as of a block that the program has freed without munlock.
  if (madvise(start, size, MADV_DONTNEED) != 0 && munlock(start, size) == 0)
    madvise(start, size, MADV_DONTNEED);
}

}  // namespace mylna
