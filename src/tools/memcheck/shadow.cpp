#include "tools/memcheck/shadow.h"

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <map>
#include <mutex>
#include <set>
#include <unordered_map>
#include <utility>
#include <vector>

#include "base/arena.h"

namespace mylna::memcheck::shadow {
namespace {

constexpr int kReadWrite = PROT_READ | PROT_WRITE;
constexpr int kAnonymous = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
// Each lazy range splits the kernel's mapping, of which a process may have 65,530.
constexpr std::size_t kMaxPieces = 12000;
constexpr std::uint64_t kSweepStep = 64 * kMiB;

// Pages that are inaccessible until a fault fills a chunk of them. All addresses are the guest's.
struct Pending {
  Address end;
  std::uint64_t chunk;
  std::uint8_t pattern;
};

struct LazyPages {
  std::mutex mutex;
  std::map<Address, Pending> pending;
  std::set<Address> grafted;          // chunks that are mappings of their own
  std::map<Address, Address> filled;  // undefined when they were filled, and not yet given back
  std::uint64_t filled_bytes = 0;
  std::atomic<bool> wants_sweep = false;
  std::uint64_t next_sweep = kSweepStep;
  std::atomic<bool> single_threaded = true;
};
LazyPages& lazy_pages() {
  static auto* const pages = new LazyPages;
  return *pages;
}

std::mutex escaped_mutex;
std::unordered_map<Address, std::uint8_t> escaped_bits;

bool map_fresh(Range pages, int protection) {
  if (mmap(of(pages.start), pages.size(), protection, kAnonymous | MAP_FIXED, -1, 0) == MAP_FAILED)
    return false;
  madvise(of(pages.start), pages.size(), MADV_DONTDUMP);
  madvise(of(pages.start), pages.size(), MADV_NOHUGEPAGE);
  return true;
}

// Returns whether any of the range was pending.
bool drop_pending(LazyPages& lazy, Range range) {
  auto next = lazy.pending.upper_bound(range.start);
  if (next != lazy.pending.begin() && std::prev(next)->second.end > range.start) --next;
  bool dropped = false;
  while (next != lazy.pending.end() && next->first < range.end) {
    const auto [start, old] = *next;
    next = lazy.pending.erase(next);
    if (start < range.start) lazy.pending[start] = {range.start, old.chunk, old.pattern};
    if (old.end > range.end) lazy.pending[range.end] = old;
    dropped = true;
  }
  return dropped;
}

void populate(std::uint8_t* pages, std::uint64_t size, std::uint8_t pattern) {
  madvise(pages, size, MADV_POPULATE_WRITE);
  std::memset(pages, pattern, size);
}

// Other threads must never see the chunk half filled, so it is filled elsewhere and moved in.
bool graft(Range chunk, std::uint8_t pattern) {
  void* pages = mmap(nullptr, chunk.size(), kReadWrite, kAnonymous, -1, 0);
  if (pages == MAP_FAILED) return false;
  populate(static_cast<std::uint8_t*>(pages), chunk.size(), pattern);
  if (mremap(pages, chunk.size(), chunk.size(), MREMAP_MAYMOVE | MREMAP_FIXED, of(chunk.start)) != MAP_FAILED)
    return true;
  munmap(pages, chunk.size());
  return false;
}

std::uint64_t unreserved_prefix(Address start, std::uint64_t size) {
  return detail::find(start, size, [](__m128i bytes) { return detail::equal_mask(bytes, kNoAccess); });
}

// Calls `visit` for the parts of the range whose shadow has been touched. The rest is defined.
void for_each_resident(Range range, const std::function<void(Range)>& visit) {
  if (range.size() < kLazyBytes) return visit(range);
  std::vector<unsigned char> resident(std::min<std::uint64_t>(range.size() / kPageSize + 2, 64 * kKiB));
  for (Address page = page_down(range.start); page < range.end;) {
    const std::size_t count =
        std::min<std::uint64_t>(resident.size(), (page_up(range.end) - page) / kPageSize);
    if (mincore(of(page), count * kPageSize, resident.data()) != 0) std::fill_n(resident.begin(), count, 1);
    for (std::size_t index = 0; index < count; ++index, page += kPageSize) {
      if ((resident[index] & 1) != 0) visit(range.clipped_to(Range::sized(page, kPageSize)));
    }
  }
}

}  // namespace

void reserve() {
  // With a margin, for reads past the end.
  const std::uint64_t size = guest::kGuestEnd + kPageSize;
  madvise(reserve_memory_at(guest::kShadowOffset, size), size, MADV_NOHUGEPAGE);
}

void set_single_threaded(bool single) { lazy_pages().single_threaded = single; }

void detail::fill_large(Range range, std::uint8_t pattern) {
  const Range pages{page_up(range.start), page_down(range.end)};
  std::memset(of(range.start), pattern, pages.start - range.start);
  std::memset(of(pages.end), pattern, range.end - pages.end);
  LazyPages& lazy = lazy_pages();
  const std::lock_guard lock(lazy.mutex);
  const bool was_pending = drop_pending(lazy, pages);
  const auto first_graft = lazy.grafted.lower_bound(pages.start);
  const auto last_graft = lazy.grafted.lower_bound(pages.end);
  if (pattern == kDefined && !was_pending && first_graft == last_graft)
    return discard_memory(of(pages.start), pages.size());
  lazy.grafted.erase(first_graft, last_graft);
  if (pattern != kDefined && lazy.pending.size() + lazy.grafted.size() < kMaxPieces &&
      map_fresh(pages, PROT_NONE)) {
    constexpr std::uint64_t kSmallestChunk = 64 * kKiB, kChunksPerRange = 256;
    lazy.pending[pages.start] = {
        pages.end, std::max(kSmallestChunk, std::bit_floor(pages.size() / kChunksPerRange)), pattern};
    return;
  }
  require(map_fresh(pages, kReadWrite), "the process has too many mappings: raise vm.max_map_count");
  if (pattern != kDefined) populate(of(pages.start), pages.size(), pattern);
}

void reset(Range pages) { detail::fill_large(pages, kDefined); }

bool fill_on_fault(Address host_address) {
  const Address address = host_address - guest::kShadowOffset;
  if (address >= guest::kGuestEnd) return false;
  LazyPages& lazy = lazy_pages();
  const std::lock_guard lock(lazy.mutex);
  const auto after = lazy.pending.upper_bound(address);
  if (after == lazy.pending.begin() || std::prev(after)->second.end <= address)
    return true;  // another thread was first
  const auto [start, pending] = *std::prev(after);
  const Range whole{start, pending.end};
  const bool crowded = lazy.pending.size() + lazy.grafted.size() >= kMaxPieces;
  Range chunk =
      crowded ? whole : whole.clipped_to(Range::sized(align_down(address, pending.chunk), pending.chunk));
  if (!lazy.single_threaded && graft(chunk, pending.pattern)) {
    lazy.grafted.insert(chunk.start);
  } else {
    if (mprotect(of(chunk.start), chunk.size(), kReadWrite) != 0) chunk = whole;
    if (chunk == whole && mprotect(of(chunk.start), chunk.size(), kReadWrite) != 0) return false;
    populate(of(chunk.start), chunk.size(), pending.pattern);
  }
  drop_pending(lazy, chunk);
  if (pending.pattern == kUndefined && guest::kHeapZone.contains(address)) {
    lazy.filled[chunk.start] = chunk.end;
    lazy.filled_bytes += chunk.size();
    if (lazy.filled_bytes >= lazy.next_sweep) lazy.wants_sweep = true;
  }
  return true;
}

bool wants_sweep() { return lazy_pages().wants_sweep; }

void sweep() {
  LazyPages& lazy = lazy_pages();
  lazy.wants_sweep = false;
  lazy.filled_bytes = 0;
  for (const auto& [start, end] : std::exchange(lazy.filled, {})) {
    bool reused = false;
    for_each_piece({start, end}, [&reused](Range, int pattern) { reused |= pattern >= 0; });
    if (reused) continue;
    const Address defined_end = page_down(start + defined_prefix(start, end - start));
    discard_memory(of(start), defined_end - start);
    if (defined_end == end) continue;
    lazy.filled[defined_end] = end;
    lazy.filled_bytes += end - defined_end;
  }
  lazy.next_sweep = lazy.filled_bytes + std::max(kSweepStep, lazy.filled_bytes / 4);
}

void for_each_piece(Range range, const std::function<void(Range, int)>& visit) {
  LazyPages& lazy = lazy_pages();
  while (!range.empty()) {
    Range piece = range;
    int pattern = -1;
    {
      const std::lock_guard lock(lazy.mutex);
      const auto after = lazy.pending.upper_bound(range.start);
      if (after != lazy.pending.begin() && std::prev(after)->second.end > range.start) {
        piece.end = std::min(range.end, std::prev(after)->second.end);
        pattern = std::prev(after)->second.pattern;
      } else if (after != lazy.pending.end()) {
        piece.end = std::min(range.end, after->first);
      }
    }
    visit(piece, pattern);
    range.start = piece.end;
  }
}

std::uint64_t addressable_prefix(Range range) {
  if (range.size() < kLazyBytes) return unreserved_prefix(range.start, range.size());
  Address first = range.end;
  for_each_piece(range, [&first](Range piece, int pattern) {
    if (pattern == kNoAccess) first = std::min(first, piece.start);
    if (pattern >= 0 || piece.start > first) return;
    for_each_resident(piece, [&first](Range part) {
      const std::uint64_t prefix =
          part.start > first ? part.size() : unreserved_prefix(part.start, part.size());
      if (prefix != part.size()) first = part.start + prefix;
    });
  });
  return first - range.start;
}

void define_addressable(Range range) {
  while (!range.empty()) {
    // Writing zeroes over zeroes would make the kernel give the shadow a page.
    if (range.size() < kLazyBytes) range.start += defined_prefix(range.start, range.size());
    const std::uint64_t run = addressable_prefix(range);
    fill(Range::sized(range.start, run), kDefined);
    range.start += run;
    while (!range.empty() && *of(range.start) == kNoAccess) ++range.start;
  }
}

void copy(Range from, Address to) {
  const auto copy_filled = [&](Range part) {
    const Address target = to + (part.start - from.start);
    if (has_reserved(part.start, part.size())) {
      const std::lock_guard lock(escaped_mutex);
      for (Address address = part.start; address < part.end; ++address) {
        if (*of(address) == kEscaped) escaped_bits[target + (address - part.start)] = escaped_bits[address];
      }
    }
    std::memmove(of(target), of(part.start), part.size());
  };
  const Range target = Range::sized(to, from.size());
  if (from.size() < kLazyBytes || from.overlaps(target)) return copy_filled(from);
  for_each_piece(from, [&](Range piece, int pattern) {
    fill(Range::sized(to + (piece.start - from.start), piece.size()), pattern >= 0 ? pattern : kDefined);
    if (pattern >= 0) return;
    for_each_resident(piece, [&](Range part) {
      if (!is_defined(part.start, part.size())) copy_filled(part);
    });
  });
}

std::uint8_t bits_at(Address address) {
  if (*of(address) != kEscaped) return *of(address);
  const std::lock_guard lock(escaped_mutex);
  return escaped_bits[address];
}

void set_bits_at(Address address, std::uint8_t bits) {
  if (is_reserved(bits)) {
    const std::lock_guard lock(escaped_mutex);
    escaped_bits[address] = bits;
  }
  *of(address) = is_reserved(bits) ? kEscaped : bits;
}

}  // namespace mylna::memcheck::shadow
