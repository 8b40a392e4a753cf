#pragma once

#include <optional>

#include "tools/callgrind/code_map.h"
#include "tools/callgrind/detailed_caches.h"

namespace mylna::callgrind {

// A set-associative cache that evicts the least recently used line.
class Cache {
 public:
  explicit Cache(options::CacheShape shape);

  // Whether the bytes lie in the line that their set used last, so that nothing changes.
  struct Filter {
    const Address* latest;
    Address set_mask;
    unsigned line_bits;

    // The set of the first byte never holds the line after that byte's, unless it is the only set.
    bool passes(Address address, unsigned size) const {
      return latest[address >> line_bits & set_mask] == (address + size - 1) >> line_bits;
    }
  };
  Filter filter() const { return {set_mask_ != 0 ? latest_ : &kNoLine, set_mask_, line_bits_}; }
  // Bytes that straddle two lines use both, and miss at most once.
  bool misses(Address address, unsigned size);
  void clear();

 private:
  static constexpr Address kNoLine = ~Address{0};

  bool misses_line(Address line);

  unsigned line_bits_;
  std::size_t older_ways_;
  Address set_mask_;
  Address* latest_;  // by set; apart from the others, so that the host's own cache holds them
  Address* older_;
};

// One thread's caches and branch predictors, as Valgrind's manual describes them. It calls no library.
class Simulator {
 public:
  Simulator(const Settings& settings, const Arena& records);

  // Counts the runs of a trace in `plane`, adds to `totals`, and returns how many there were.
  std::uint64_t consume(std::span<const std::uint64_t> trace, Count* plane, Counts& totals);
  // Says where the last run's branch went, before another run does.
  void complete_branch(Address next, Counts& totals);
  // The iterations of the string instruction that ends `run`. `operands` have their first addresses.
  void repeat(const Run& run, std::span<const Access> operands, int stride, Count iterations, Count* plane,
              Counts& totals);
  // Before the counters are read.
  void settle();
  void clear();

 private:
  enum class Model { kNone, kPlain, kDetailed };
  struct Caches {
    Cache i1, d1, ll;
  };
  static constexpr int kHistoryBits = 7;

  template <Model kModel, bool kBranches>
  std::uint64_t consume_runs(std::span<const std::uint64_t> trace, Count* plane, Counts& totals);
  void look_up(Cache& first, Address address, const Access& access, int kind, Count* found, Counts& totals);
  void look_up_in_detail(const Run& run, Address address, const Access& access, bool is_fetch, Count* plane,
                         Counts& totals);
  void predict(const Run& run, Address next, Count* plane, Counts& totals);
  bool mispredicts(Address pc, bool taken);

  const Arena& records_;
  const bool predicts_;
  std::optional<Caches> caches_;
  std::optional<DetailedCaches> detailed_;  // in their place
  const Run* branching_ = nullptr;
  Count* branching_plane_ = nullptr;
  unsigned history_ = 0;
  std::array<std::uint8_t, 16384> tendencies_{};  // two bits each
  std::array<Address, 512> targets_{};
};

}  // namespace mylna::callgrind
