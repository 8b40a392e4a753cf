#include "tools/memcheck/shadow/shadow.h"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <map>
#include <mutex>
#include <unordered_map>
#include <utility>
#include <vector>

#include "base/arena.h"
#include "base/range_set.h"
#include "tools/memcheck/shadow/pending_ranges.h"

namespace mylna::memcheck::shadow {
namespace {

constexpr int kReadWrite = PROT_READ | PROT_WRITE;
constexpr int kAnonymous = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
constexpr std::uint64_t kSmallestChunk = 64 * kKiB;
// Each graft is a mapping of its own, until a sweep joins it to its neighbours.
constexpr std::size_t kGraftsToJoin = 2048, kMaxGrafts = 4 * kGraftsToJoin;
constexpr char kTooManyMappings[] = "the process has too many mappings: raise vm.max_map_count";
// Shadow that has been given back is the kernel's one page of zeros, and takes no room in the processor's
// caches. That pays most for a program's first large blocks, which it tends to keep, so sweeps begin often.
constexpr std::uint64_t kFirstSweepStep = 128 * kKiB, kLongestSweepStep = 64 * kMiB;

struct LazyPages {
  std::mutex mutex;
  PendingRanges pending;
  std::uint64_t eager_bytes = 0;  // that were pending, and were filled for blocks of middling size
  RangeSet grafted;
  std::size_t graft_count = 0;        // since they were last joined
  std::map<Address, Address> filled;  // undefined when they were filled, and not yet given back
  std::uint64_t filled_bytes = 0;
  std::atomic<bool> wants_sweep = false;
  std::uint64_t sweep_step = kFirstSweepStep, next_sweep = kFirstSweepStep;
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

// Each run of pending pages splits the kernel's mapping, of which a process may have 65,530. As they run
// short, one is spent only to spare ever more bytes.
bool is_crowded(const LazyPages& lazy, std::uint64_t spared_bytes) {
  constexpr std::size_t kForAny = 10000, kForEachDoubling = 600, kMost = 16000;
  return lazy.graft_count >= kMaxGrafts ||
         lazy.pending.runs() >=
             std::min(kMost, kForAny + kForEachDoubling * std::bit_width(spared_bytes / kSmallestChunk));
}

// `pages` is where the shadow of the chunk goes.
void populate(const LazyPages& lazy, Range chunk, std::uint8_t* pages) {
  madvise(pages, chunk.size(), MADV_POPULATE_WRITE);
  for (Address next = chunk.start; next < chunk.end;) {
    const PendingRanges::Piece piece = lazy.pending.piece_at({next, chunk.end});
    std::memset(pages + (next - chunk.start), piece.pattern, piece.range.size());
    next = piece.range.end;
  }
}

// Other threads must never see the chunk half filled, so it is filled elsewhere and moved in.
bool graft(const LazyPages& lazy, Range chunk) {
  void* pages = mmap(nullptr, chunk.size(), kReadWrite, kAnonymous, -1, 0);
  if (pages == MAP_FAILED) return false;
  populate(lazy, chunk, static_cast<std::uint8_t*>(pages));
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

// What the range leaves of its first and last page becomes unaddressable.
void fill_pages(Range range, std::uint8_t pattern) {
  const Range pages{page_down(range.start), page_up(range.end)};
  const std::array<Range, 2> margins{{{pages.start, range.start}, {range.end, pages.end}}};
  LazyPages& lazy = lazy_pages();
  const std::lock_guard lock(lazy.mutex);
  const std::uint64_t was_pending = lazy.pending.bytes_in(pages);
  const bool was_grafted = lazy.grafted.lowest_fit(pages, 1).has_value();
  lazy.grafted.remove(pages);
  if (pattern != kDefined &&
      (was_pending == pages.size() || (!is_crowded(lazy, pages.size()) && map_fresh(pages, PROT_NONE)))) {
    lazy.pending.set(range, pattern);
    for (const Range margin : margins) lazy.pending.set(margin, kNoAccess);
    return;
  }
  lazy.pending.remove(pages);
  if (pattern == kDefined && was_pending == 0 && !was_grafted) {
    discard_memory(of(pages.start), pages.size());
  } else {
    require(map_fresh(pages, kReadWrite), kTooManyMappings);
  }
  if (pattern != kDefined) {
    madvise(of(pages.start), pages.size(), MADV_POPULATE_WRITE);
    std::memset(of(pages.start), pattern, pages.size());
  }
  for (const Range margin : margins) std::memset(of(margin.start), kNoAccess, margin.size());
}

// The pages to fill for a fault in the piece.
Range chunk_at(const LazyPages& lazy, Address address, PendingRanges::Piece piece) {
  constexpr std::uint64_t kChunksPerPiece = 256;
  // Of many a block only the head or the tail is ever used.
  const Range page = Range::sized(page_down(address), kPageSize);
  const std::uint64_t size =
      !piece.range.contains(page) ? kPageSize
      : piece.pattern == kNoAccess
          ? kSmallestChunk
          : std::max(kSmallestChunk, std::bit_floor(piece.range.size() / kChunksPerPiece));
  const Range chunk = Range::sized(align_down(address, size), size)
                          .clipped_to({page_down(piece.range.start), page_up(piece.range.end)});
  if (!is_crowded(lazy, 0)) return chunk;
  const Range extended = lazy.pending.extend_to_nearer_end(chunk);
  return is_crowded(lazy, extended.size() - chunk.size()) ? extended : chunk;
}

// Memory that is in use is quicker filled than faulted in again. Blocks of middling size are often used in
// turns, so they get enough of that to pass through the quarantine.
bool is_worth_deferring(Range block) {
  constexpr std::uint64_t kEagerBytes = 32 * kMiB;
  if (block.size() >= kLazyBytes) return true;
  LazyPages& lazy = lazy_pages();
  const std::lock_guard lock(lazy.mutex);
  const std::uint64_t pending = lazy.pending.bytes_in(block);
  if (pending <= block.size() / 2) return false;
  if (lazy.eager_bytes >= kEagerBytes) return true;
  lazy.eager_bytes += pending;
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

[[gnu::noinline]] void detail::fill_large(Range range, std::uint8_t pattern) {
  const Range pages{page_up(range.start), page_down(range.end)};
  std::memset(of(range.start), pattern, pages.start - range.start);
  std::memset(of(pages.end), pattern, range.end - pages.end);
  fill_pages(pages, pattern);
}

[[gnu::noinline]] void fill_large_block(Range block, std::uint8_t pattern) {
  is_worth_deferring(block) ? fill_pages(block, pattern) : fill(block, pattern);
}

void reset(Range pages) { fill_pages(pages, kDefined); }

bool fill_on_fault(Address host_address) {
  const Address address = host_address - guest::kShadowOffset;
  if (address >= guest::kGuestEnd) return false;
  LazyPages& lazy = lazy_pages();
  const std::lock_guard lock(lazy.mutex);
  const auto piece = lazy.pending.find(address);
  if (!piece) return true;  // another thread was first
  Range chunk = chunk_at(lazy, address, *piece);
  if (!lazy.single_threaded && graft(lazy, chunk)) {
    lazy.grafted.add(chunk);
    if (++lazy.graft_count >= kGraftsToJoin) lazy.wants_sweep = true;
  } else {
    if (mprotect(of(chunk.start), chunk.size(), kReadWrite) != 0) {
      chunk = lazy.pending.extend_to_nearer_end(chunk);
      if (mprotect(of(chunk.start), chunk.size(), kReadWrite) != 0) return false;
    }
    populate(lazy, chunk, of(chunk.start));
  }
  lazy.pending.remove(chunk);
  const Range undefined = chunk.clipped_to({page_up(piece->range.start), page_down(piece->range.end)});
  if (piece->pattern == kUndefined && guest::kHeapZone.contains(address) && !undefined.empty()) {
    lazy.filled[undefined.start] = undefined.end;
    lazy.filled_bytes += undefined.size();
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
  lazy.sweep_step = std::min(kLongestSweepStep, lazy.sweep_step + lazy.sweep_step / 8);
  lazy.next_sweep = lazy.filled_bytes + std::max(lazy.sweep_step, lazy.filled_bytes / 4);
  if (lazy.graft_count >= kGraftsToJoin) join_grafts(lazy);
}

void for_each_piece(Range range, const std::function<void(Range, int)>& visit) {
  LazyPages& lazy = lazy_pages();
  while (!range.empty()) {
    std::unique_lock lock(lazy.mutex);
    const PendingRanges::Piece piece = lazy.pending.piece_at(range);
    lock.unlock();
    visit(piece.range, piece.pattern);
    range.start = piece.range.end;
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
