#include "tools/massif/profile_builder.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <unordered_map>

#include "base/text.h"
#include "profile/ending.h"

namespace mylna::massif {
namespace {

using profile::HeapFigures;
using profile::LabelId;

// With more stacks than this, the figures of those that are small in every way are merged below some depth.
constexpr std::size_t kMostWholeStacks = 2000;
constexpr unsigned kLeastFigureDepth = 12;
constexpr std::int64_t kSignificantFraction = 1000;

std::string describe_options(const options::Options& all) {
  const options::MassifOptions& given = all.massif;
  const options::MassifOptions usual;
  std::string text;
  const auto add = [&](std::string_view name, const auto& value) {
    text += fmt::format("{}--{}={}", text.empty() ? "" : " ", name, value);
  };
  if (!given.heap) add("heap", "no");
  if (given.heap_admin != usual.heap_admin) add("heap-admin", given.heap_admin);
  if (all.alignment != toolkit::Heap::kMinAlignment) add("alignment", all.alignment);
  if (given.stacks) add("stacks", "yes");
  if (given.pages_as_heap) add("pages-as-heap", "yes");
  if (given.depth != usual.depth) add("depth", given.depth);
  for (const std::string& name : given.alloc_fns) add("alloc-fn", name);
  for (const std::string& name : given.ignore_fns) add("ignore-fn", name);
  if (given.threshold_percent != usual.threshold_percent) add("threshold", given.threshold_percent);
  if (given.time_unit != usual.time_unit)
    add("time-unit", given.time_unit == options::TimeUnit::kBytes ? "B" : "ms");
  if (given.detailed_freq != usual.detailed_freq) add("detailed-freq", given.detailed_freq);
  if (given.max_snapshots != usual.max_snapshots) add("max-snapshots", given.max_snapshots);
  return text.empty() ? "(none)" : text;
}

class ProfileBuilder {
 public:
  ProfileBuilder(Profiler& profiler, const Ledger& ledger)
      : profiler_(profiler), contexts_(profiler.contexts), options_(profiler.options), ledger_(ledger) {}

  profile::HeapProfile build(std::span<const Snapshot> snapshots) {
    constexpr std::array kUnits{"i", "ms", "B"};
    heap_.description = describe_options(profiler_.process.options);
    const profile::Ending ending{profiler_.process.exit_status, profiler_.process.fatal_signal};
    if (!ending.is_normal()) heap_.description += "; " + ending.line();
    heap_.time_unit = kUnits[static_cast<int>(options_.time_unit)];
    heap_.command = join(profiler_.process.options.command, ' ');
    for (const Snapshot& snapshot : snapshots) {
      if (snapshot.detailed && place_of_.empty()) name_places();
      heap_.snapshots.push_back(
          {snapshot.time, snapshot.useful, snapshot.extra, snapshot.stack, snapshot.peak});
      if (snapshot.detailed) heap_.snapshots.back().tree = tree_of(snapshot);
      if (snapshot.peak) add_figures();
    }
    return std::move(heap_);
  }

 private:
  struct Place {
    const CallSite* site;
    std::vector<LabelId> labels;
  };
  // Stacks whose innermost frames agree.
  struct Branch {
    std::uint32_t inner, place;
    std::array<std::uint32_t, 2> recent_outer;  // spares most lookups
  };
  template <class Weight>
  struct Walker {
    StackId stack;  // the frames that are left
    std::uint32_t branch;
    Weight weight;
  };
  template <class Weight>
  struct Merged {
    std::vector<LabelId> frames;
    Weight weight;
  };

  void name_places() {
    std::unordered_map<Address, std::uint32_t> numbers;
    std::vector<Address> pcs;
    place_of_.resize(contexts_.size());
    for (StackId id = 1; id < place_of_.size(); ++id) {
      const auto [entry, added] = numbers.try_emplace(contexts_.top(id), pcs.size() + 1);
      if (added) pcs.push_back(entry->first);
      place_of_[id] = entry->second;
    }
    profiler_.call_sites.resolve(pcs);
    static const CallSite no_caller{.labels = {"0x0: (the program's image and stack)"}, .outermost = true};
    add_place(no_caller);
    for (const Address pc : pcs) add_place(profiler_.call_sites.at(pc));
  }

  void add_place(const CallSite& site) {
    Place& place = places_.emplace_back(Place{&site});
    for (const std::string& label : site.labels) place.labels.push_back(heap_.labels.intern(label));
  }

  StackId start_of(StackId stack) {
    return places_[place_of_[stack]].site->is_allocator() ? profiler_.call_sites.past_allocators(stack)
                                                          : stack;
  }

  // Follows all stacks outwards in step, each for as long as `goes_on(weight of its branch, depth)`.
  // Recursion makes millions of stacks, of which few are worth following far.
  template <class Weight, class GoesOn>
  std::vector<Merged<Weight>> merge(std::vector<Walker<Weight>> walkers, GoesOn goes_on) const {
    std::vector<Branch> branches{{0, profile::kNone}};
    std::vector<Weight> weights(1);
    std::map<std::uint32_t, Weight> endings;
    for (unsigned depth = 1; !walkers.empty(); ++depth) {
      std::unordered_map<std::uint64_t, std::uint32_t> outer;
      const auto step = [&](std::uint32_t from, std::uint32_t place) {
        auto& recent = branches[from].recent_outer;
        const std::uint32_t guess = recent[branches[recent[0]].place != place ? 1 : 0];
        if (branches[guess].place == place) return guess;
        const auto [entry, added] = outer.try_emplace(std::uint64_t{from} << 32 | place, branches.size());
        recent = {entry->second, recent[0]};
        if (added) {
          branches.push_back({from, place});
          weights.emplace_back();
        }
        return entry->second;
      };
      const std::size_t first = branches.size();
      for (Walker<Weight>& walker : walkers) {
        walker.branch = step(walker.branch, place_of_[walker.stack]);
        walker.stack = contexts_.callers(walker.stack);
        weights[walker.branch] += walker.weight;
      }
      std::vector<bool> continues;
      for (std::size_t branch = first; branch < branches.size(); ++branch) {
        continues.push_back(depth < options_.depth && !places_[branches[branch].place].site->outermost &&
                            goes_on(weights[branch], depth));
        if (!continues.back()) endings[branch] = weights[branch];
      }
      std::erase_if(walkers, [&](const Walker<Weight>& walker) {
        if (!continues[walker.branch - first]) return true;
        if (walker.stack == 0) endings[walker.branch] += walker.weight;
        return walker.stack == 0;
      });
    }
    std::vector<Merged<Weight>> stacks;
    stacks.reserve(endings.size());
    for (const auto& [branch, weight] : endings)
      stacks.push_back({labels_of(branches, branches[branch]), weight});
    return stacks;
  }

  std::vector<LabelId> labels_of(const std::vector<Branch>& branches, const Branch& outermost) const {
    std::vector<LabelId> labels;
    for (const Branch* branch = &outermost; branch != branches.data(); branch = &branches[branch->inner]) {
      const Place& place = places_[branch->place];
      const std::size_t hidden =
          branch->inner == 0 && !place.site->is_allocator() ? place.site->allocators : 0;
      labels.insert(labels.end(), place.labels.rbegin(),
                    place.labels.rend() - static_cast<std::ptrdiff_t>(hidden));
    }
    std::reverse(labels.begin(), labels.end());
    return labels;
  }

  std::vector<profile::HeapNode> tree_of(const Snapshot& snapshot) {
    std::vector<Walker<std::int64_t>> walkers;
    walkers.reserve(snapshot.sites.size());
    for (const SiteBytes& each : snapshot.sites) walkers.push_back({start_of(each.site), 0, each.bytes});
    const double least = static_cast<double>(snapshot.useful) * options_.threshold_percent / 100;
    const auto stacks = merge(std::move(walkers), [least](std::int64_t bytes, unsigned /*depth*/) {
      return static_cast<double>(bytes) >= least;
    });
    std::vector<profile::LiveBytes> live;
    live.reserve(stacks.size());
    for (const auto& stack : stacks) live.push_back({stack.frames, stack.weight});
    return profile::build_heap_tree(
        heap_.labels, live, options_.threshold_percent,
        options_.pages_as_heap ? profile::kPagesRootLabel : profile::kHeapRootLabel);
  }

  void add_figures() {
    std::vector<Walker<HeapFigures>> walkers;
    HeapFigures sum;
    for (StackId id = 0; id < place_of_.size(); ++id) {
      const HeapFigures figures = ledger_.figures(id);
      if (figures.total_blocks == 0) continue;
      walkers.push_back({start_of(id), 0, figures});
      sum += figures;
    }
    const bool keeps_all = walkers.size() <= kMostWholeStacks;
    auto stacks = merge(std::move(walkers), [&](const HeapFigures& figures, unsigned depth) {
      const auto counts = [&](profile::Cost HeapFigures::*column) {
        return figures.*column > sum.*column / kSignificantFraction;
      };
      return keeps_all || depth < kLeastFigureDepth || counts(&HeapFigures::peak_bytes) ||
             counts(&HeapFigures::total_bytes) || counts(&HeapFigures::total_blocks) ||
             counts(&HeapFigures::unfreed_bytes);
    });
    for (auto& stack : stacks) heap_.stacks.push_back({std::move(stack.frames), stack.weight});
  }

  Profiler& profiler_;
  const toolkit::CallContexts& contexts_;
  const options::MassifOptions& options_;
  const Ledger& ledger_;
  profile::HeapProfile heap_;
  std::vector<Place> places_;
  std::vector<std::uint32_t> place_of_;  // of each stack's top frame
};

}  // namespace

profile::HeapProfile build_profile(Profiler& profiler, const Ledger& ledger,
                                   std::span<const Snapshot> snapshots) {
  return ProfileBuilder(profiler, ledger).build(snapshots);
}

}  // namespace mylna::massif
