#include "tools/dhat/results.h"

#include <fmt/core.h>
#include <unistd.h>

#include <map>

#include "base/text.h"
#include "toolkit/stacks/stack_labels.h"

namespace mylna::dhat {
namespace {

using profile::Cost;
using profile::DhatPoint;
using profile::DhatProfile;

void describe_mode(DhatProfile& profile, Mode mode) {
  if (mode == Mode::kHeap) return;
  profile.has_lifetimes = profile.has_accesses = false;
  profile.mode = mode == Mode::kCopy ? "copy" : "ad-hoc";
  profile.verb = mode == Mode::kCopy ? "Copied" : "Occurred";
  if (mode == Mode::kCopy) return;
  profile.byte_word = "unit";
  profile.bytes_word = "units";
  profile.blocks_word = "events";
}

DhatPoint point_of(const Site& site, const Ledger& ledger, const AccessCounts& counts) {
  const Amount peak = ledger.at_peak(site);
  const AccessCounts::Bytes accessed = counts.sum(site.row, site.histogram);
  DhatPoint point{
      .figures = {.peak_bytes = peak.bytes,
                  .total_bytes = site.total.bytes,
                  .total_blocks = site.total.blocks,
                  .unfreed_bytes = site.live.bytes,
                  .unfreed_blocks = site.live.blocks},
      .peak_blocks = peak.blocks,
      .most_bytes = site.most.bytes,
      .most_blocks = site.most.blocks,
      .lifetimes = static_cast<double>(site.lifetimes + Site::Wide{site.live.blocks} * ledger.time()),
      .read_bytes = static_cast<Cost>(accessed.read),
      .written_bytes = static_cast<Cost>(accessed.written)};
  if (site.histogram && !site.has_mixed_sizes) point.accesses = counts.runs_of(site.histogram);
  return point;
}

}  // namespace

DhatProfile build_profile(Mode mode, const toolkit::Allocator& allocator, const Ledger& ledger,
                          const AccessCounts& counts) {
  const tool::Process& process = allocator.process;
  DhatProfile profile{.command = join(process.options.command, ' '),
                      .pid = getpid(),
                      .end_time = static_cast<Cost>(ledger.time()),
                      .peak_time = static_cast<Cost>(ledger.peak_time()),
                      .ending = {process.exit_status, process.fatal_signal}};
  describe_mode(profile, mode);
  std::vector<toolkit::StackId> stacks;
  for (const Site& site : ledger.sites()) stacks.push_back(site.stack);
  const auto frames = toolkit::label_stacks(process, allocator.contexts, stacks, profile.labels);
  // Stacks that differ only in frames that are not shown are one point.
  const auto by_frames = [&frames](std::size_t a, std::size_t b) { return frames[a] < frames[b]; };
  std::map<std::size_t, std::size_t, decltype(by_frames)> points(by_frames);
  for (std::size_t index = 0; index < frames.size(); ++index) {
    const auto [entry, is_new] = points.try_emplace(index, profile.points.size());
    if (is_new) profile.points.push_back({.frames = frames[index]});
    profile.points[entry->second] += point_of(ledger.sites()[index], ledger, counts);
  }
  return profile;
}

std::string summary_of(const DhatProfile& profile) {
  const DhatPoint total = profile.total();
  const auto line = [&](const char* title, Cost bytes, Cost blocks) {
    return fmt::format("{:<11}{} {} in {} {}\n", title, with_commas(bytes), profile.bytes_word,
                       with_commas(blocks), profile.blocks_word);
  };
  std::string text = line("Total:", total.figures.total_bytes, total.figures.total_blocks);
  if (!profile.has_lifetimes) return text;
  return text + line("At t-gmax:", total.figures.peak_bytes, total.peak_blocks) +
         line("At t-end:", total.figures.unfreed_bytes, total.figures.unfreed_blocks) +
         fmt::format("Reads:     {} bytes\nWrites:    {} bytes\n", with_commas(total.read_bytes),
                     with_commas(total.written_bytes));
}

}  // namespace mylna::dhat
