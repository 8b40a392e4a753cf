#pragma once

#include <cstdint>
#include <vector>

#include "profile/heap_profile.h"
#include "toolkit/stacks/call_contexts.h"

namespace mylna::massif {

using toolkit::StackId;

// One step in the use of memory. A realloc has both parts, so that its bytes never count twice.
struct Change {
  struct Part {
    StackId site = 0;
    std::uint32_t blocks = 0;
    std::int64_t bytes = 0;
  };

  Part released;
  Part acquired;
  std::int64_t extra = 0;
  std::int64_t stack = 0;
  bool short_lived = false;

  std::int64_t heap_growth() const { return acquired.bytes - released.bytes + extra; }
  std::int64_t growth() const { return heap_growth() + stack; }
};

// The state after `sequence` changes.
struct Level {
  std::uint64_t sequence = 0;
  std::int64_t time = 0;
  std::int64_t useful = 0, extra = 0, stack = 0;

  std::int64_t total() const { return useful + extra + stack; }
};

struct SiteBytes {
  StackId site;
  std::int64_t bytes;
};

struct Snapshot : Level {
  bool detailed = false;
  bool peak = false;
  std::vector<SiteBytes> sites;
};

// The figures of every allocation stack, the peak and the snapshots. Not thread-safe.
//
// A new peak costs constant time: a site notes what it held at the peak when it first changes afterwards.
class Ledger {
 public:
  Ledger(const toolkit::CallContexts& contexts, unsigned max_snapshots, unsigned detailed_frequency);

  // For changes that are known to make no peak. They may come in any order.
  void post(const Change& change);
  // All earlier changes must have been posted.
  void commit(const Change& change, std::int64_t time) {
    if (time >= due_) [[unlikely]]
      mark_plateau(time);
    post(change);
    now_.time = time;
    if (now_.total() > peak_.total()) peak_ = now_;
    if (time >= due_) [[unlikely]]
      take_snapshot();
  }
  void advance_to(std::int64_t time) { now_.time = time; }

  std::int64_t peak_bytes() const { return peak_.total(); }
  std::int64_t headroom() const { return peak_.total() - now_.total(); }
  std::int64_t next_snapshot_time() const { return due_; }

  Snapshot present(bool detailed) const;
  // In order, with the peak and the present.
  std::vector<Snapshot> history() const;
  profile::HeapFigures figures(StackId id) const;

 private:
  struct alignas(64) Site {
    std::int64_t bytes, blocks;
    std::int64_t total_bytes, total_blocks, short_lived_blocks;
    std::uint64_t changed_at;    // a sequence number
    std::int64_t bytes_at_peak;  // valid if it has changed since the peak
  };

  Site& touch(StackId id) {
    Site& site = sites_[id];
    site.bytes_at_peak = bytes_at_peak(site);
    site.changed_at = now_.sequence;
    return site;
  }
  std::int64_t bytes_at_peak(const Site& site) const {
    return site.changed_at <= peak_.sequence ? site.bytes : site.bytes_at_peak;
  }
  void mark_plateau(std::int64_t time);
  void take_snapshot();
  void thin_out();

  const toolkit::CallContexts& contexts_;
  const unsigned max_snapshots_;
  const unsigned detailed_frequency_;
  Site* const sites_;
  Level now_;
  Level peak_;
  std::int64_t due_ = 0;
  std::int64_t interval_ = 0;
  std::uint64_t snapshots_taken_ = 0;
  std::vector<Snapshot> snapshots_;
};

inline void Ledger::post(const Change& change) {
  ++now_.sequence;
  if (change.released.blocks != 0) {
    Site& site = touch(change.released.site);
    site.bytes -= change.released.bytes;
    site.blocks -= change.released.blocks;
    site.short_lived_blocks += change.short_lived ? 1 : 0;
  }
  if (change.acquired.blocks != 0) {
    Site& site = touch(change.acquired.site);
    site.bytes += change.acquired.bytes;
    site.blocks += change.acquired.blocks;
    site.total_bytes += change.acquired.bytes;
    site.total_blocks += change.acquired.blocks;
  }
  now_.useful += change.acquired.bytes - change.released.bytes;
  now_.extra += change.extra;
  now_.stack += change.stack;
}

}  // namespace mylna::massif
