#include "profile/dhat_profile.h"

#include <algorithm>

namespace mylna::profile {
namespace {

// Both cover the same offsets.
std::vector<AccessRun> sum_of_runs(const std::vector<AccessRun>& first, std::vector<AccessRun> second) {
  std::vector<AccessRun> sum;
  auto other = second.begin();
  for (AccessRun run : first) {
    while (run.length > 0) {
      const Cost length = std::min(run.length, other->length);
      append_run(sum, {length, std::min(run.count + other->count, AccessRun::kMany)});
      run.length -= length;
      other->length -= length;
      if (other->length == 0) ++other;
    }
  }
  return sum;
}

}  // namespace

void append_run(std::vector<AccessRun>& runs, AccessRun run) {
  if (!runs.empty() && runs.back().count == run.count) {
    runs.back().length += run.length;
  } else {
    runs.push_back(run);
  }
}

double DhatPoint::mean_lifetime() const {
  return figures.total_blocks == 0 ? 0 : lifetimes / static_cast<double>(figures.total_blocks);
}

Cost DhatPoint::block_size() const {
  Cost size = 0;
  for (const AccessRun& run : accesses) size += run.length;
  return size;
}

DhatPoint& DhatPoint::operator+=(const DhatPoint& other) {
  if (figures.total_blocks == 0) {
    accesses = other.accesses;
  } else {
    accesses =
        block_size() == other.block_size() ? sum_of_runs(accesses, other.accesses) : std::vector<AccessRun>();
  }
  figures += other.figures;
  lifetimes += other.lifetimes;
  for (const auto member : {&DhatPoint::peak_blocks, &DhatPoint::most_bytes, &DhatPoint::most_blocks,
                            &DhatPoint::read_bytes, &DhatPoint::written_bytes}) {
    this->*member = saturating_sum(this->*member, other.*member);
  }
  return *this;
}

DhatPoint DhatProfile::total() const {
  DhatPoint sum;
  for (const DhatPoint& point : points) sum += point;
  return sum;
}

HeapProfile as_heap_profile(const DhatProfile& profile) {
  HeapProfile heap;
  heap.command = profile.command;
  if (!profile.ending.is_normal()) heap.description = profile.ending.line();
  for (LabelId label = 1; label < profile.labels.size(); ++label) heap.labels.intern(profile.labels[label]);
  for (const DhatPoint& point : profile.points) heap.stacks.push_back({point.frames, point.figures});
  heap.snapshots.push_back(
      {.time = profile.peak_time, .heap_bytes = profile.total().figures.peak_bytes, .peak = true});
  return heap;
}

}  // namespace mylna::profile
