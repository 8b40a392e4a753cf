#include "tools/massif/ledger.h"

#include <algorithm>

#include "base/arena.h"

namespace mylna::massif {

Ledger::Ledger(const toolkit::CallContexts& contexts, unsigned max_snapshots, unsigned detailed_frequency)
    : contexts_(contexts),
      max_snapshots_(max_snapshots),
      detailed_frequency_(detailed_frequency),
      sites_(reinterpret_cast<Site*>(reserve_memory(toolkit::CallContexts::kMaxNodes * sizeof(Site)))) {
  prefer_huge_pages(sites_, kGiB);
  take_snapshot();
}

Snapshot Ledger::present(bool detailed) const {
  Snapshot snapshot{now_, detailed};
  for (StackId id = 0, end = detailed ? contexts_.size() : 0; id < end; ++id) {
    if (sites_[id].bytes != 0) snapshot.sites.push_back({id, sites_[id].bytes});
  }
  return snapshot;
}

// A level that has lasted for long would otherwise be drawn as that of the snapshot before it.
void Ledger::mark_plateau(std::int64_t time) {
  if (time - now_.time > interval_ && snapshots_.back().sequence != now_.sequence) take_snapshot();
}

[[gnu::noinline]] void Ledger::take_snapshot() {
  snapshots_.push_back(present(++snapshots_taken_ % detailed_frequency_ == 0));
  if (snapshots_.size() + 2 > max_snapshots_) thin_out();  // the peak and the end need room too
  due_ = now_.time + interval_;
}

// Drops those whose loss leaves the smallest gaps, and halves the rate.
void Ledger::thin_out() {
  const std::size_t kept = max_snapshots_ / 2;
  const auto gap_without = [this](std::size_t index) {
    return snapshots_[index + 1].time - snapshots_[index - 1].time;
  };
  while (snapshots_.size() > kept) {
    std::size_t victim = 1;
    for (std::size_t index = 2; index + 1 < snapshots_.size(); ++index) {
      if (gap_without(index) < gap_without(victim)) victim = index;
    }
    snapshots_.erase(snapshots_.begin() + static_cast<std::ptrdiff_t>(victim));
  }
  interval_ = std::max<std::int64_t>(now_.time / static_cast<std::int64_t>(kept), 1);
}

std::vector<Snapshot> Ledger::history() const {
  std::vector<Snapshot> all = snapshots_;
  if (all.back().sequence != now_.sequence || all.back().time != now_.time)
    all.push_back(present(detailed_frequency_ == 1));

  Snapshot peak{peak_, true, true};
  for (StackId id = 0, end = contexts_.size(); id < end; ++id) {
    if (const std::int64_t bytes = bytes_at_peak(sites_[id]); bytes != 0) peak.sites.push_back({id, bytes});
  }
  const auto place = std::find_if(all.begin(), all.end(),
                                  [this](const Snapshot& each) { return each.sequence >= peak_.sequence; });
  if (place->sequence == peak.sequence && place->time == peak.time) {
    *place = std::move(peak);
  } else {
    all.insert(place, std::move(peak));
  }
  return all;
}

profile::HeapFigures Ledger::figures(StackId id) const {
  const Site& site = sites_[id];
  return {.peak_bytes = bytes_at_peak(site),
          .total_bytes = site.total_bytes,
          .total_blocks = site.total_blocks,
          .short_lived_blocks = site.short_lived_blocks,
          .unfreed_bytes = site.bytes,
          .unfreed_blocks = site.blocks};
}

}  // namespace mylna::massif
