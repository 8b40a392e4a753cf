#include "toolkit/shadow/shadow_map.h"

#include <sys/mman.h>

#include <array>

#include "base/raw_syscall.h"

namespace mylna::toolkit::detail {
namespace {

// Below this, writing zeros costs less than faulting the pages in again.
constexpr std::uint64_t kShadowWorthDiscarding = 256 * kKiB;

void write_zeros(Address start, std::uint64_t size) {
  asm volatile("rep stosb" : "+D"(start), "+c"(size) : "a"(0) : "memory");
}

// So that a page which has never been written still takes no memory.
void zero_if_needed(Range bytes) {
  for (Address word = bytes.start; word < bytes.end; word += sizeof(std::uint64_t)) {
    if (*pointer_to<volatile std::uint64_t>(word) != 0) return write_zeros(word, bytes.end - word);
  }
}

}  // namespace

void zero_shadow(Range bytes) {
  if (bytes.size() < 2 * kPageSize) return write_zeros(bytes.start, bytes.size());
  const Range pages{page_up(bytes.start), page_down(bytes.end)};
  write_zeros(bytes.start, pages.start - bytes.start);
  if (pages.size() >= kShadowWorthDiscarding) {
    raw_syscall(SYS_madvise, pages.start, pages.size(), MADV_DONTNEED);
  } else {
    for (Address page = pages.start; page != pages.end; page += kPageSize)
      zero_if_needed(Range::sized(page, kPageSize));
  }
  write_zeros(pages.end, bytes.end - pages.end);
}

void for_each_resident_stretch(Range bytes, const std::function<void(Range)>& visit) {
  std::array<unsigned char, 4096> resident;
  for (Address start = page_down(bytes.start); start < bytes.end; start += resident.size() * kPageSize) {
    const std::size_t pages =
        std::min<std::size_t>(resident.size(), (page_up(bytes.end) - start) / kPageSize);
    if (mincore(pointer_to(start), pages * kPageSize, resident.data()) != 0) resident.fill(1);
    for (std::size_t first = 0, end = 0; first < pages; first = end + 1) {
      for (end = first; end < pages && (resident[end] & 1) != 0;) ++end;
      if (end != first) visit(bytes.clipped_to({start + first * kPageSize, start + end * kPageSize}));
    }
  }
}

std::uint8_t* reserve_segment_shadow(std::uint64_t bytes) {
  std::uint8_t* const base = reserve_memory_at(guest::kShadowOffset, bytes);
  // Where the system uses huge pages by default, each would make a few cells cost 2 MiB.
  madvise(base, bytes, MADV_NOHUGEPAGE);
  return base;
}

}  // namespace mylna::toolkit::detail
