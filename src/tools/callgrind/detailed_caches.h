#pragma once

#include "tools/callgrind/code_map.h"

namespace mylna::callgrind {

// The caches of --simulate-wb, --simulate-hwpref and --cacheuse, which must see every access and keep more
// than an address for each line. They call no library.
class DetailedCaches {
 public:
  enum class Kind : std::uint8_t { kFetch, kRead, kWrite };
  struct Outcome {
    bool first_missed = false;
    bool last_missed = false;
    bool wrote_back = false;
  };

  explicit DetailedCaches(const Settings& settings);

  // `details` are the instruction's counters of Run::kDetailed. They are charged for the use of the lines
  // that it loads, when those leave the cache.
  Outcome access(Kind kind, Address address, unsigned size, Count* details);
  // Charges for the lines in the caches as if they left now.
  void settle();
  void clear();

 private:
  struct Line {
    Address number;
    Count* payer;        // its AcCost and SpLoss; null if nobody pays
    std::uint64_t used;  // a bit for each 64th of the line, or each byte
    std::uint32_t accesses;
    bool dirty;
  };

  class Level {
   public:
    explicit Level(options::CacheShape shape);

    Address line_of(Address address) const { return address >> line_bits_; }
    // Makes the line the latest of its set. False if it had to be loaded.
    bool touch(Address number, Count* payer, bool& evicted_dirty);
    // Notes the access in those of its lines that are present, and leaves their order alone.
    void use(Address address, unsigned size, bool is_write);
    void settle();
    void clear();

   private:
    std::span<Line> set_of(Address number) { return lines_.subspan((number & set_mask_) * ways_, ways_); }
    void charge(Line& line) const;

    unsigned line_bits_, granule_bits_;
    std::size_t ways_;
    Address set_mask_;
    std::span<Line> lines_;  // by set, the latest first
  };

  struct Stream {
    Address line = 0;
    int steps = 0;  // to a neighbouring line, in a row; negative downwards
  };

  void prefetch(Address address, Count* payer);

  const options::CallgrindOptions& options_;
  Level i1_, d1_, ll_;
  std::array<Stream, 8> streams_{};  // by the low bits of the page's number
};

}  // namespace mylna::callgrind
