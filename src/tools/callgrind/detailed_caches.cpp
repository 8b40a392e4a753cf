#include "tools/callgrind/detailed_caches.h"

#include <algorithm>
#include <bit>

namespace mylna::callgrind {
namespace {

// Places in Run::kDetailed.
constexpr int kFirstLevelUse = 3, kLastLevelUse = 5;

}  // namespace

DetailedCaches::Level::Level(options::CacheShape shape)
    : line_bits_(std::countr_zero(shape.line_size)),
      granule_bits_(std::max(line_bits_, 6U) - 6),
      ways_(shape.ways),
      set_mask_(shape.size / shape.line_size / shape.ways - 1),
      lines_(reinterpret_cast<Line*>(reserve_memory(shape.size / shape.line_size * sizeof(Line))),
             shape.size / shape.line_size) {}

void DetailedCaches::Level::charge(Line& line) const {
  constexpr Count kCostOfOneAccess = 1000;
  Count* payer = std::exchange(line.payer, nullptr);
  if (payer == nullptr) return;
  if (line.accesses != 0) payer[0] += kCostOfOneAccess / line.accesses;
  payer[1] += (1U << line_bits_) - (std::popcount(line.used) << granule_bits_);
}

bool DetailedCaches::Level::touch(Address number, Count* payer, bool& evicted_dirty) {
  const std::span<Line> set = set_of(number);
  if (set[0].number == number) return true;
  Line moved{number, payer};
  for (Line& way : set) {
    std::swap(moved, way);
    if (moved.number != number) continue;
    set[0] = moved;
    return true;
  }
  evicted_dirty |= moved.dirty;
  charge(moved);
  return false;
}

void DetailedCaches::Level::use(Address address, unsigned size, bool is_write) {
  const Address last = address + size - 1;
  for (Address number = line_of(address); number <= line_of(last); ++number) {
    const std::span<Line> set = set_of(number);
    const auto line = std::ranges::find(set, number, &Line::number);
    if (line == set.end()) continue;
    const Address start = number << line_bits_;
    const unsigned low = (std::max(address, start) - start) >> granule_bits_;
    const unsigned high = std::min<Address>(last - start, (1U << line_bits_) - 1) >> granule_bits_;
    line->used |= (~0ULL >> (63 - high)) & (~0ULL << low);
    line->accesses += line->accesses != UINT32_MAX ? 1 : 0;
    line->dirty |= is_write;
  }
}

void DetailedCaches::Level::settle() {
  for (Line& line : lines_) {
    if (line.payer != nullptr) charge(line);
  }
}

void DetailedCaches::Level::clear() { discard_memory(lines_.data(), page_up(lines_.size_bytes())); }

DetailedCaches::DetailedCaches(const Settings& settings)
    : options_(settings.options), i1_(settings.i1), d1_(settings.d1), ll_(settings.ll) {}

// From the third line in a row, up or down, the one that lies five further on is loaded.
void DetailedCaches::prefetch(Address address, Count* payer) {
  constexpr int kStepsOfAStream = 2, kDistance = 5;
  Stream& stream = streams_[address / kPageSize % streams_.size()];
  const Address line = ll_.line_of(address);
  const auto step = static_cast<std::int64_t>(line - std::exchange(stream.line, line));
  if (step == 0) return;
  stream.steps = step == 1    ? std::clamp(stream.steps + 1, 1, kStepsOfAStream)
                 : step == -1 ? std::clamp(stream.steps - 1, -kStepsOfAStream, -1)
                              : 0;
  bool evicted_dirty = false;
  if (stream.steps == kStepsOfAStream || stream.steps == -kStepsOfAStream)
    ll_.touch(line + step * kDistance, payer, evicted_dirty);
}

DetailedCaches::Outcome DetailedCaches::access(Kind kind, Address address, unsigned size, Count* details) {
  const auto payer = [&](int place) { return options_.cache_use ? details + place : nullptr; };
  // Bytes that straddle two lines use both, and miss at most once.
  const auto misses = [&](Level& level, int place, bool& evicted_dirty) {
    const Address first = level.line_of(address), last = level.line_of(address + size - 1);
    const bool missed = !level.touch(first, payer(place), evicted_dirty);
    return (last != first && !level.touch(last, payer(place), evicted_dirty)) || missed;
  };
  Level& first_level = kind == Kind::kFetch ? i1_ : d1_;
  Outcome outcome;
  bool unused = false;
  outcome.first_missed = misses(first_level, kFirstLevelUse, unused);
  if (outcome.first_missed) {
    if (options_.simulate_prefetch) prefetch(address, payer(kLastLevelUse));
    outcome.last_missed = misses(ll_, kLastLevelUse, outcome.wrote_back);
  }
  // The first level writes through.
  const bool dirties = options_.simulate_write_back && kind == Kind::kWrite;
  if (options_.cache_use) first_level.use(address, size, false);
  if (options_.cache_use || dirties) ll_.use(address, size, dirties);
  return outcome;
}

void DetailedCaches::settle() {
  if (!options_.cache_use) return;
  for (Level* level : {&i1_, &d1_, &ll_}) level->settle();
}

void DetailedCaches::clear() {
  settle();
  for (Level* level : {&i1_, &d1_, &ll_}) level->clear();
  streams_ = {};
}

}  // namespace mylna::callgrind
