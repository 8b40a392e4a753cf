// How the heap's memory passes from one span to the next, and back to the system.

#include <algorithm>
#include <utility>

#include "base/arena.h"
#include "base/raw_syscall.h"
#include "guest/memory_limits.h"
#include "toolkit/heap/heap.h"

namespace mylna::toolkit {

bool Heap::map_up_to(Zone& zone, Address end) {
  if (end <= zone.mapped_end) return true;
  const Range more{zone.mapped_end, align_up(end, kPiece)};
  constexpr int kProtection = PROT_READ | PROT_WRITE;
  if (more.end > zone.range.end || !guest::within_memory_limits(space_, more.size(), true) ||
      syscall_failed(raw_syscall(SYS_mmap, more.start, more.size(), kProtection,
                                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1))) {
    return false;
  }
  space_.add({more, kProtection, guest::Mapping::Kind::kHeap});
  zone.mapped_end = more.end;
  if (&zone == &large_zone_) {
    if (settings_.on_vacant) settings_.on_vacant(more);
  } else if (more.start >= zone.range.start + 2 * kPiece) {
    madvise(pointer_to(more.start), more.size(), MADV_HUGEPAGE);
    if (settings_.on_dense) settings_.on_dense(more);
  }
  return true;
}

std::optional<Address> Heap::take_idle(Zone& zone, std::uint64_t bytes) {
  const auto start = zone.idle.lowest_fit(zone.range, bytes);
  if (!start) return start;
  zone.idle.remove(Range::sized(*start, bytes));
  idle_bytes_ -= bytes;
  return start;
}

// The process is about to grow, which is the time to give back what it does not use.
std::optional<Address> Heap::take_vacant(Zone& zone, std::uint64_t bytes) {
  give_back_idle(bytes);
  const auto start = zone.vacant.lowest_fit(zone.range, bytes);
  if (!start || !map_up_to(zone, *start + bytes)) return std::nullopt;
  zone.vacant.remove(Range::sized(*start, bytes));
  return start;
}

void Heap::add_idle(Zone& zone, Range range) {
  zone.idle.add(range);
  idle_bytes_ += range.size();
}

void Heap::give_back(Zone& zone, Range range) {
  zone.idle.remove(range);
  idle_bytes_ -= range.size();
  discard_memory(pointer_to(range.start), range.size());
  if (settings_.on_vacant) settings_.on_vacant(range);
  zone.vacant.add(range);
}

void Heap::give_back_idle(std::uint64_t bytes) {
  // A program that takes turns with small and large blocks should not wait for its pages each time.
  constexpr std::uint64_t kKept = 16 * kMiB;
  if (emptied_spans_.size() >= kPiece / kGranule) close_emptied_spans();
  for (Zone* zone : {&small_zone_, &large_zone_}) {
    while (bytes != 0 && idle_bytes_ > kKept) {
      const auto start = zone->idle.highest_fit(zone->range, kPiece, kPiece);
      if (!start) break;
      give_back(*zone, Range::sized(*start, kPiece));
      bytes -= std::min(bytes, kPiece);
    }
  }
}

Heap::Span& Heap::open_span(Range range, std::uint64_t slot_size, int size_class) {
  if (spare_spans_.empty()) spare_spans_.push_back(new Span{});
  Span& span = *spare_spans_.back();
  spare_spans_.pop_back();
  const std::uint64_t count = range.size() / slot_size;
  const auto first_record = unused_records_.lowest_fit({0, UINT64_MAX}, count);
  require(first_record.has_value(), "the heap has too many blocks");
  unused_records_.remove(Range::sized(*first_record, count));
  span.start = range.start;
  span.first_block = range.start + settings_.red_zone;
  span.slot_size = slot_size;
  span.reciprocal = size_class == kLarge ? 0 : (1ULL << 40) / slot_size + 1;
  span.records = records_ + *first_record;
  span.slot_count = static_cast<std::uint32_t>(count);
  span.size_class = static_cast<std::uint8_t>(size_class);
  std::fill_n(&span_at(range.start), range.size() >> kGranuleLog, &span);
  span_bytes_ += range.size();
  return span;
}

Range Heap::close_span(Span& span) {
  const Range range = Range::sized(span.start, span.bytes());
  std::fill_n(&span_at(range.start), range.size() >> kGranuleLog, nullptr);
  std::fill_n(span.records, span.slot_count, BlockRecord{});
  unused_records_.add(Range::sized(span.records - records_, span.slot_count));
  spare_spans_.push_back(&span);
  span_bytes_ -= range.size();
  return range;
}

void Heap::close_emptied_spans() {
  for (Span* span : emptied_spans_) {
    span->is_listed_as_emptied = false;
    if (span->spare_count != span->slot_count) continue;
    std::vector<Span*>& listed = spans_with_spares_[span->size_class];
    (listed[span->place] = listed.back())->place = span->place;
    listed.pop_back();
    add_idle(small_zone_, close_span(*span));
  }
  emptied_spans_.clear();
}

bool Heap::carve_span(int size_class, std::uint64_t slot_size) {
  const std::uint64_t bytes = align_up(4 * slot_size, kGranule);
  auto start = take_idle(small_zone_, bytes);
  if (!start) {
    close_emptied_spans();
    start = take_idle(small_zone_, bytes);
  }
  if (!start) {
    const auto piece = take_vacant(small_zone_, kPiece);
    if (!piece) return false;
    // The tool hears of the whole piece, so that a stray access far from any block shows.
    if (settings_.on_span) settings_.on_span(Range::sized(*piece, kPiece));
    add_idle(small_zone_, {std::max(*piece, small_zone_.range.start + kGranule), *piece + kPiece});
    start = take_idle(small_zone_, bytes);
  }
  Span& span = open_span(Range::sized(*start, bytes), slot_size, size_class);
  latest_span_[size_class] = span.start;
  span.spare_count = 0;
  span.spare_bits.assign((span.slot_count + 63) / 64, 0);
  for (std::uint64_t index = 0; index < span.slot_count; ++index) span.add_spare(index);
  list_spares(span);
  return true;
}

void Heap::expire_large(Span* span) {
  if (span->slot_size < kWorthDiscarding) return release_large(span);
  discard_memory(pointer_to(span->start), span->slot_size);
  expired_.push_back(span);
}

void Heap::release_large(Span* span) {
  const Range range = close_span(*span);
  if (range.size() < kWorthDiscarding) return add_idle(large_zone_, range);
  discard_memory(pointer_to(range.start), range.size());
  large_zone_.vacant.add(range);
}

std::optional<Address> Heap::place_large(std::uint64_t bytes) {
  for (Span* span : std::exchange(expired_, {})) large_zone_.vacant.add(close_span(*span));
  if (const auto start = bytes < kWorthDiscarding ? take_idle(large_zone_, bytes) : std::nullopt)
    return start;
  if (const auto start = take_vacant(large_zone_, bytes)) return start;
  // The program's limit is reached, but it may be for memory that it has freed.
  if (oversized_ != nullptr) release_large(std::exchange(oversized_, nullptr));
  for (const Range range : large_zone_.idle.ranges()) give_back(large_zone_, range);
  return take_vacant(large_zone_, bytes);
}

}  // namespace mylna::toolkit
