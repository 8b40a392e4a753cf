#include "profile/dhat_sites.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <unordered_map>
#include <utility>

#include "base/text.h"
#include "profile/heap_sites.h"

namespace mylna::profile {
namespace {

// A byte that was accessed twice may stand for two, so this is the least that it can be.
Cost untouched_bytes_of(const DhatPoint& point) {
  const Cost total = point.figures.total_bytes;
  const Cost by_sums = total - std::min(total, saturating_sum(point.read_bytes, point.written_bytes));
  Cost in_each = 0, by_offsets = 0;
  for (const AccessRun& run : point.accesses) in_each += run.count == 0 ? run.length : 0;
  if (__builtin_mul_overflow(in_each, point.figures.total_blocks, &by_offsets)) by_offsets = total;
  return std::max(by_sums, std::min(by_offsets, total));
}

class DhatGrouper {
 public:
  explicit DhatGrouper(const DhatProfile& profile) : profile_(profile) {
    std::unordered_map<std::string, LabelId> by_text;
    for (LabelId label = 0; label < profile.labels.size(); ++label) {
      HeapFrame frame = parse_heap_label(profile.labels[label]);
      is_user_.push_back(!is_library_frame(frame));
      if (frame.function != kUnknownName) frame.address = 0;
      line_of_.push_back(by_text.try_emplace(heap_label(frame), label).first->second);
    }
  }

  template <class Takes>
  std::vector<DhatSite> group(Takes takes) const {
    struct Group {
      DhatSite site;
      Cost largest = -1;
    };
    std::map<std::pair<LabelId, LabelId>, Group> groups;
    for (const DhatPoint& point : profile_.points) {
      if (point.figures.total_blocks == 0 || !takes(point)) continue;
      const std::vector<LabelId> frames = point.frames.empty() ? std::vector<LabelId>{0} : point.frames;
      const std::optional<std::size_t> user = user_frame(frames, 0);
      const std::size_t own = user.value_or(0);
      std::optional<std::size_t> caller = user_frame(frames, own + 1);
      if (!user && frames.size() > 1) caller = 1;
      auto& [site, largest] = groups[{line_of_[frames[own]], caller ? line_of_[frames[*caller]] : 0}];
      site.sum += point;
      if (profile_.has_accesses)
        site.untouched_bytes = saturating_sum(site.untouched_bytes, untouched_bytes_of(point));
      ++site.stack_count;
      if (point.figures.total_bytes <= largest) continue;
      largest = point.figures.total_bytes;
      site.sum.frames = frames;
      site.own = own;
      site.caller = caller;
    }
    std::vector<DhatSite> sites;
    sites.reserve(groups.size());
    for (auto& entry : groups) sites.push_back(std::move(entry.second.site));
    std::ranges::stable_sort(sites, std::greater(),
                             [](const DhatSite& site) { return site.sum.figures.total_bytes; });
    return sites;
  }

 private:
  std::optional<std::size_t> user_frame(const std::vector<LabelId>& frames, std::size_t from) const {
    for (std::size_t index = from; index < frames.size(); ++index) {
      if (is_user_[frames[index]]) return index;
    }
    return std::nullopt;
  }

  const DhatProfile& profile_;
  std::vector<bool> is_user_;
  std::vector<LabelId> line_of_;  // one label for all that differ only in their address
};

template <class Weight>
std::vector<DhatSite> worst_sites(std::vector<DhatSite> sites, Cost whole, Weight weight) {
  constexpr Cost kSignificantFraction = 100;
  std::erase_if(sites, [&](const DhatSite& site) { return weight(site) < whole / kSignificantFraction; });
  std::ranges::stable_sort(sites, std::greater(), weight);
  return sites;
}

}  // namespace

std::vector<DhatSite> dhat_sites(const DhatProfile& profile) {
  return DhatGrouper(profile).group([](const DhatPoint&) { return true; });
}

std::vector<DhatConcern> dhat_concerns(const DhatProfile& profile) {
  using enum DhatConcern::Kind;
  const DhatGrouper grouper(profile);
  const HeapFigures all = profile.total().figures;
  std::vector<DhatConcern> concerns;
  if (profile.has_lifetimes) {
    concerns.push_back(
        {kShortLived, "short-lived", "Short-lived",
         fmt::format("They live for at most {} {} on average. Could they lie on the stack, or be used again?",
                     with_commas(profile.short_lifetime), profile.time_unit),
         worst_sites(
             grouper.group([](const DhatPoint& point) { return point.figures.short_lived_blocks != 0; }),
             all.total_blocks, [](const DhatSite& site) { return site.sum.figures.total_blocks; })});
  }
  if (!profile.has_accesses) return concerns;
  concerns.push_back(
      {kNeverRead, "never-read", "Never read", "No byte of them is ever read. Are they needed?",
       worst_sites(grouper.group([](const DhatPoint& point) { return point.read_bytes == 0; }),
                   all.total_bytes, [](const DhatSite& site) { return site.sum.figures.total_bytes; })});
  const auto is_mostly_untouched = [](const DhatPoint& point) {
    return point.read_bytes != 0 && untouched_bytes_of(point) > point.figures.total_bytes / 2;
  };
  concerns.push_back({kMostlyUntouched, "mostly-untouched", "Mostly untouched",
                      "Over half of their bytes are neither read nor written. Could they be smaller?",
                      worst_sites(grouper.group(is_mostly_untouched), all.total_bytes,
                                  [](const DhatSite& site) { return site.untouched_bytes; })});
  return concerns;
}

std::string untouched_offsets(const DhatPoint& point) {
  constexpr int kMostRanges = 4;
  std::string text;
  int ranges = 0;
  Cost offset = 0;
  for (const AccessRun& run : point.accesses) {
    const Cost first = std::exchange(offset, offset + run.length);
    if (run.count != 0) continue;
    if (++ranges > kMostRanges) return text + ", ...";
    text += fmt::format("{}{}", ranges == 1 ? "" : ", ", first);
    if (run.length > 1) text += fmt::format("-{}", offset - 1);
  }
  return text;
}

}  // namespace mylna::profile
