#include "tools/dhat/ledger.h"

#include "base/arena.h"

namespace mylna::dhat {
namespace {

// As in Valgrind, an empty block counts as one byte.
std::int64_t counted_size(std::uint64_t size) {
  return static_cast<std::int64_t>(std::max<std::uint64_t>(size, 1));
}

}  // namespace

Ledger::Ledger()
    : by_stack_(
          reinterpret_cast<Site**>(reserve_memory(toolkit::CallContexts::kMaxNodes * sizeof(Address)))) {}

void Ledger::advance(guest::Thread& thread) {
  time_ += thread.tick_sum();
  thread.ticks = {};
}

void Ledger::publish_time(guest::Thread& thread) {
  const auto held = lock();
  advance(thread);
}

Site& Ledger::site_of(toolkit::StackId stack) {
  Site*& site = by_stack_[stack];
  if (site == nullptr) [[unlikely]]
    site = &add_site(stack);
  return *site;
}

[[gnu::noinline]] Site& Ledger::add_site(toolkit::StackId stack) {
  // The last plain row is kept for the empty stack, which takes all that find no room.
  constexpr std::size_t kMostSites = kFirstHistogramRow / kRowBytes - 2;
  if (sites_.size() >= kMostSites && stack != 0) return site_of(0);
  return sites_.emplace_back(Site{.stack = stack, .row = static_cast<Row>((sites_.size() + 1) * kRowBytes)});
}

void Ledger::change(Site& site, Amount growth) {
  site.at_peak = at_peak(site);
  site.peak_number = peak_number_;
  site.live.bytes += growth.bytes;
  site.live.blocks += growth.blocks;
  site.lifetimes -= Site::Wide{growth.blocks} * time_;
  live_bytes_ += growth.bytes;
  if (growth.bytes <= 0) return;
  if (site.live.bytes >= site.most.bytes) site.most = site.live;
  // Of equal peaks the last counts.
  if (live_bytes_ < peak_bytes_) return;
  peak_bytes_ = live_bytes_;
  peak_time_ = time_;
  ++peak_number_;
}

Histogram Ledger::histogram_for(Site& site, const toolkit::HeapBlock& block, bool is_asked) {
  const std::uint64_t size = counted_size(block.size);
  site.has_mixed_sizes |= size != site.block_size || block.start % kFineBytes != 0;
  if (site.has_mixed_sizes || (size > kLargestUnasked && !is_asked)) return {};
  if (!site.histogram) {
    const Histogram histogram{next_histogram_, static_cast<std::uint32_t>(size)};
    if (histogram.bytes_of_rows() > kRowsEnd - next_histogram_) return {};
    next_histogram_ += histogram.bytes_of_rows();
    site.histogram = histogram;
  }
  return site.histogram;
}

Ledger::Rows Ledger::allocate(guest::Thread& thread, const toolkit::HeapBlock& block) {
  const std::int64_t size = counted_size(block.size);
  const auto held = lock();
  advance(thread);
  Site& site = site_of(block.record->allocated_at);
  if (site.total.blocks++ == 0) site.block_size = size;
  site.total.bytes += size;
  change(site, {size, 1});
  return {site.row, histogram_for(site, block, false)};
}

void Ledger::free(guest::Thread& thread, const toolkit::HeapBlock& block) {
  const auto held = lock();
  advance(thread);
  change(site_of(block.record->allocated_at), {-counted_size(block.size), -1});
}

Row Ledger::resize(guest::Thread& thread, const toolkit::HeapBlock& old, std::uint64_t size) {
  const auto held = lock();
  advance(thread);
  Site& site = site_of(old.record->allocated_at);
  site.has_mixed_sizes = true;
  ++site.total.blocks;
  site.total.bytes += counted_size(size);
  change(site, {counted_size(size) - counted_size(old.size), 0});
  return site.row;
}

Ledger::Rows Ledger::add_histogram(const toolkit::HeapBlock& block) {
  const auto held = lock();
  Site& site = site_of(block.record->allocated_at);
  return {site.row, histogram_for(site, block, true)};
}

void Ledger::record(toolkit::StackId stack, std::uint64_t weight) {
  const auto held = lock();
  Amount& total = site_of(stack).total;
  total.bytes = profile::saturating_sum(
      total.bytes, static_cast<std::int64_t>(std::min<std::uint64_t>(weight, INT64_MAX)));
  ++total.blocks;
}

}  // namespace mylna::dhat
