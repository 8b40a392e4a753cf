#include "tools/memcheck/shadow.h"

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <map>
#include <mutex>
#include <unordered_map>
#include <utility>
#include <vector>

#include "base/arena.h"
#include "base/range_set.h"

namespace mylna::memcheck::shadow {
namespace {

constexpr int kReadWrite = PROT_READ | PROT_WRITE;
constexpr int kAnonymous = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
constexpr std::uint64_t kSmallestChunk = 64 * kKiB;
// Each graft is a mapping of its own, until a sweep joins it to its neighbours.
constexpr std::size_t kGraftsToJoin = 2048, kMaxGrafts = 4 * kGraftsToJoin;
constexpr char kTooManyMappings[] = "the process has too many mappings: raise vm.max_map_count";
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
  RangeSet grafted;
  std::size_t graft_count = 0;        // since they were last joined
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

// Each pending range splits the kernel's mapping, of which a process may have 65,530. As they run short,
// the small ranges do without first.
bool is_crowded(const LazyPages& lazy, std::uint64_t size) {
  constexpr std::size_t kForAny = 8000, kForEachDoubling = 700, kMost = 16000;
  return lazy.graft_count >= kMaxGrafts ||
         lazy.pending.size() >=
             std::min(kMost, kForAny + kForEachDoubling * std::bit_width(size / kSmallestChunk));
}

void add_pending(LazyPages& lazy, Range pages, std::uint8_t pattern) {
  constexpr std::uint64_t kChunksPerRange = 256;
  Pending added{pages.end, std::max(kSmallestChunk, std::bit_floor(pages.size() / kChunksPerRange)), pattern};
  if (pattern == kNoAccess) {  // only stray accesses touch it, and it lies beside more of its kind
    added.chunk = kSmallestChunk;
    auto next = lazy.pending.lower_bound(pages.end);
    if (next != lazy.pending.end() && next->first == pages.end && next->second.pattern == pattern) {
      added.end = next->second.end;
      next = lazy.pending.erase(next);
    }
    if (next != lazy.pending.begin() && (--next)->second.end == pages.start &&
        next->second.pattern == pattern)
      pages.start = next->first;
  }
  lazy.pending[pages.start] = added;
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

// The world must be stopped. Fresh mappings merge, where those that were moved in never do.
void join_grafts(LazyPages& lazy) {
  std::vector<std::uint8_t> saved(kMiB);
  for (const Range run : std::exchange(lazy.grafted, {}).ranges()) {
    for (Address start = run.start; start < run.end; start += saved.size()) {
      const Range part = run.clipped_to(Range::sized(start, saved.size()));
      const std::uint64_t skipped = page_down(defined_prefix(start, part.size()));
      std::memcpy(saved.data(), of(start + skipped), part.size() - skipped);
      require(map_fresh(part, kReadWrite), kTooManyMappings);
      std::memcpy(of(start + skipped), saved.data(), part.size() - skipped);
    }
  }
  lazy.graft_count = 0;
}

void fill_pages(Range pages, std::uint8_t pattern) {
  LazyPages& lazy = lazy_pages();
  const std::lock_guard lock(lazy.mutex);
  const bool was_pending = drop_pending(lazy, pages);
  if (pattern == kDefined && !was_pending && !lazy.grafted.lowest_fit(pages, 1))
    return discard_memory(of(pages.start), pages.size());
  lazy.grafted.remove(pages);
  if (pattern != kDefined && !is_crowded(lazy, pages.size()) && map_fresh(pages, PROT_NONE))
    return add_pending(lazy, pages, pattern);
  require(map_fresh(pages, kReadWrite), kTooManyMappings);
  if (pattern != kDefined) populate(of(pages.start), pages.size(), pattern);
}

// Fills the chunk that holds the address, if it is pending. Of a page that no other thread has any business
// with, the page alone is enough.
bool fill_pending(Address address, bool is_private_page) {
  LazyPages& lazy = lazy_pages();
  const std::lock_guard lock(lazy.mutex);
  const auto after = lazy.pending.upper_bound(address);
  if (after == lazy.pending.begin() || std::prev(after)->second.end <= address) return true;
  const auto [start, pending] = *std::prev(after);
  const Range whole{start, pending.end};
  const std::uint64_t size = is_private_page ? kPageSize : pending.chunk;
  Range chunk = whole.clipped_to(Range::sized(align_down(address, size), size));
  if (is_crowded(lazy, whole.size()) || whole.size() <= kSmallestChunk / 2) chunk = whole;
  if (!lazy.single_threaded && !is_private_page && graft(chunk, pending.pattern)) {
    lazy.grafted.add(chunk);
    if (++lazy.graft_count >= kGraftsToJoin) lazy.wants_sweep = true;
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

bool is_mostly_pending(Range range) {
  std::uint64_t bytes = 0;
  for_each_piece(range, [&bytes](Range piece, int pattern) { bytes += pattern >= 0 ? piece.size() : 0; });
  return bytes > range.size() / 2;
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
  fill_pages(pages, pattern);
}

void fill_large_block(Range block, std::uint8_t pattern) {
  // Memory that the program is using is quicker filled than faulted in again.
  if (block.size() < kLazyBytes && (block.size() < kSmallestChunk || !is_mostly_pending(block)))
    return fill(block, pattern);
  if (pattern == kNoAccess) return fill_pages({page_down(block.start), page_up(block.end)}, pattern);
  const Range pages{page_up(block.start), page_down(block.end)};
  fill_pages(pages, pattern);
  for (const Range edge : {Range{block.start, pages.start}, Range{pages.end, block.end}}) {
    if (!edge.empty()) fill_pending(edge.start, true);
    fill(edge, pattern);
  }
}

void reset(Range pages) { fill_pages(pages, kDefined); }

// If nothing is pending there, another thread was first.
bool fill_on_fault(Address host_address) {
  const Address address = host_address - guest::kShadowOffset;
  return address < guest::kGuestEnd && fill_pending(address, false);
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
  if (lazy.graft_count >= kGraftsToJoin) join_grafts(lazy);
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
