#include "tools/callgrind/simulator.h"

#include <bit>
#include <utility>

namespace mylna::callgrind {
namespace {

// Places in Run::kSimulated. A miss of the last level follows that of the first.
constexpr int kFetchMiss = 0, kReadMiss = 2, kWriteMiss = 4, kWrongDirection = 6, kWrongTarget = 7;

void note_event(Count* found, std::size_t step, int kind, Counts& totals) {
  ++found[step * Run::kSimulated.size() + kind];
  ++totals[Run::kSimulated[kind]];
}

void add_sums(std::uint64_t word, Counts& totals) {
  const auto sums = std::bit_cast<Run::Sums>(word);
  totals[kIr] += sums.instructions;
  totals[kDr] += sums.reads;
  totals[kDw] += sums.writes;
  totals[kGe] += sums.atomics;
}

}  // namespace

Cache::Cache(options::CacheShape shape)
    : line_bits_(std::countr_zero(shape.line_size)),
      older_ways_(shape.ways - 1),
      set_mask_(shape.size / shape.line_size / shape.ways - 1),
      latest_(reinterpret_cast<Address*>(reserve_memory(shape.size / shape.line_size * sizeof(Address)))),
      older_(latest_ + set_mask_ + 1) {}

void Cache::clear() {
  discard_memory(latest_, page_up((set_mask_ + 1) * (older_ways_ + 1) * sizeof(Address)));
}

inline bool Cache::misses_line(Address line) {
  const Address set = line & set_mask_;
  Address moved = std::exchange(latest_[set], line);
  Address* way = older_ + set * older_ways_;
  for (const Address* end = way + older_ways_; moved != line; ++way) {
    if (way == end) return true;
    std::swap(moved, *way);
  }
  return false;
}

inline bool Cache::misses(Address address, unsigned size) {
  const Address first = address >> line_bits_, last = (address + size - 1) >> line_bits_;
  const bool missed = misses_line(first);
  return (last != first && misses_line(last)) || missed;
}

Simulator::Simulator(const Settings& settings, const Arena& records)
    : records_(records), predicts_(settings.options.branch_sim) {
  if (settings.detailed_caches) {
    detailed_.emplace(settings);
  } else if (settings.options.cache_sim) {
    caches_ = {Cache(settings.i1), Cache(settings.d1), Cache(settings.ll)};
  }
}

void Simulator::settle() {
  if (detailed_) detailed_->settle();
}

void Simulator::clear() {
  branching_ = nullptr;
  if (detailed_) detailed_->clear();
  if (!caches_) return;
  for (Cache* cache : {&caches_->i1, &caches_->d1, &caches_->ll}) cache->clear();
}

[[gnu::noinline]] void Simulator::look_up(Cache& first, Address address, const Access& access, int kind,
                                          Count* found, Counts& totals) {
  if (!first.misses(address, access.size)) return;
  note_event(found, access.step, kind, totals);
  if (caches_->ll.misses(address, access.size)) note_event(found, access.step, kind + 1, totals);
}

void Simulator::look_up_in_detail(const Run& run, Address address, const Access& access, bool is_fetch,
                                  Count* plane, Counts& totals) {
  using Kind = DetailedCaches::Kind;
  const Kind kind = is_fetch ? Kind::kFetch : access.is_write ? Kind::kWrite : Kind::kRead;
  const int miss = is_fetch ? kFetchMiss : access.is_write ? kWriteMiss : kReadMiss;
  Count* details = plane + run.detailed() + access.step * Run::kDetailed.size();
  const DetailedCaches::Outcome outcome = detailed_->access(kind, address, access.size, details);
  if (outcome.first_missed) note_event(plane + run.simulated, access.step, miss, totals);
  if (outcome.last_missed) note_event(plane + run.simulated, access.step, miss + 1, totals);
  if (!outcome.wrote_back) return;
  ++details[static_cast<int>(kind)];
  ++totals[Run::kDetailed[static_cast<int>(kind)]];
}

inline bool Simulator::mispredicts(Address pc, bool taken) {
  constexpr unsigned kMask = (1U << kHistoryBits) - 1;
  std::uint8_t& tendency = tendencies_[(history_ & kMask) << kHistoryBits | (pc & kMask)];
  const unsigned outcome = taken ? 1 : 0, before = tendency;
  constexpr unsigned kNextTendency = 0b11'11'10'01'10'01'00'00;  // by outcome and tendency, without a branch
  tendency = kNextTendency >> (8 * outcome + 2 * before) & 3;
  history_ = history_ << 1 | outcome;
  return before >> 1 != outcome;
}

[[gnu::always_inline]] inline void Simulator::predict(const Run& run, Address next, Count* plane,
                                                      Counts& totals) {
  Count* found = plane + run.simulated + (run.steps.size() - 1) * Run::kSimulated.size();
  if (run.ending == Run::Ending::kBranch) {
    const Count wrong = mispredicts(run.last, next != run.end) ? 1 : 0;
    ++totals[kBc];
    totals[kBcm] += wrong;
    found[kWrongDirection] += wrong;
  } else if (run.ending == Run::Ending::kIndirect) {
    ++totals[kBi];
    if (std::exchange(targets_[run.last % targets_.size()], next) != next)
      note_event(found, 0, kWrongTarget, totals);
  }
}

void Simulator::complete_branch(Address next, Counts& totals) {
  if (branching_ != nullptr) predict(*std::exchange(branching_, nullptr), next, branching_plane_, totals);
}

template <Simulator::Model kModel, bool kBranches>
std::uint64_t Simulator::consume_runs(std::span<const std::uint64_t> trace, Count* plane, Counts& totals) {
  constexpr bool kCaches = kModel == Model::kPlain;
  // Copies, which the stores to counters cannot alias.
  const auto* records = records_.at<const std::uint8_t>(0);
  const Cache::Filter code = kCaches ? caches_->i1.filter() : Cache::Filter{};
  const Cache::Filter data = kCaches ? caches_->d1.filter() : Cache::Filter{};
  std::uint64_t runs = 0, sums = 0;
  if constexpr (kBranches) complete_branch(records_.at<Run>(trace.front())->pc, totals);
  const std::uint64_t* const end = trace.data() + trace.size();
  for (const std::uint64_t* word = trace.data(); word != end; ++runs) {
    const Run& run = *reinterpret_cast<const Run*>(records + *word++);
    ++plane[run.slot];
    sums += std::bit_cast<std::uint64_t>(run.sums);
    if constexpr (kCaches) {
      for (const Access& fetch : run.fetches) {
        if (!code.passes(fetch.address, fetch.size)) [[unlikely]]
          look_up(caches_->i1, fetch.address, fetch, kFetchMiss, plane + run.simulated, totals);
      }
      for (const Access& access : run.accesses) {
        const Address address = *word++ + access.address;
        if (!data.passes(address, access.size)) [[unlikely]]
          look_up(caches_->d1, address, access, access.is_write ? kWriteMiss : kReadMiss,
                  plane + run.simulated, totals);
      }
    }
    if constexpr (kModel == Model::kDetailed) {
      for (const Access& fetch : run.fetches)
        look_up_in_detail(run, fetch.address, fetch, true, plane, totals);
      for (const Access& access : run.accesses)
        look_up_in_detail(run, *word++ + access.address, access, false, plane, totals);
    }
    if constexpr (kBranches) {
      if (word != end) {
        predict(run, reinterpret_cast<const Run*>(records + *word)->pc, plane, totals);
      } else {
        branching_ = &run;
        branching_plane_ = plane;
      }
    }
    // Before any of the four can overflow.
    if ((sums & 0x8000'8000'8000'8000) != 0) [[unlikely]]
      add_sums(std::exchange(sums, 0), totals);
  }
  add_sums(sums, totals);
  return runs;
}

std::uint64_t Simulator::consume(std::span<const std::uint64_t> trace, Count* plane, Counts& totals) {
  if (trace.empty()) return 0;
  if (detailed_)
    return predicts_ ? consume_runs<Model::kDetailed, true>(trace, plane, totals)
                     : consume_runs<Model::kDetailed, false>(trace, plane, totals);
  if (caches_)
    return predicts_ ? consume_runs<Model::kPlain, true>(trace, plane, totals)
                     : consume_runs<Model::kPlain, false>(trace, plane, totals);
  return predicts_ ? consume_runs<Model::kNone, true>(trace, plane, totals)
                   : consume_runs<Model::kNone, false>(trace, plane, totals);
}

void Simulator::repeat(const Run& run, std::span<const Access> operands, int stride, Count iterations,
                       Count* plane, Counts& totals) {
  Count* found = plane + run.simulated;
  totals[kDr] += iterations * run.steps.back().reads;
  totals[kDw] += iterations * run.steps.back().writes;
  for (Count index = 0; caches_ && index < iterations; ++index) {
    for (const Access& access : operands) {
      const Address address = access.address + index * stride;
      if (!caches_->d1.filter().passes(address, access.size))
        look_up(caches_->d1, address, access, access.is_write ? kWriteMiss : kReadMiss, found, totals);
    }
  }
  for (Count index = 0; detailed_ && index < iterations; ++index) {
    for (const Access& access : operands)
      look_up_in_detail(run, access.address + index * stride, access, false, plane, totals);
  }
  for (Count index = 0; predicts_ && index <= iterations; ++index) {
    if (mispredicts(run.last, index == iterations))
      note_event(found, run.steps.size() - 1, kWrongDirection, totals);
  }
}

}  // namespace mylna::callgrind
