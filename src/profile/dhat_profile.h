#pragma once

// The model of DHAT's profiles, and their JSON file.

#include <string>
#include <string_view>
#include <vector>

#include "profile/ending.h"
#include "profile/heap_profile.h"

namespace mylna::profile {

// Neighbouring offsets of a block that were accessed equally often.
struct AccessRun {
  static constexpr Cost kMany = 0xFFFF;  // stands for any higher count too

  Cost length = 0;
  Cost count = 0;

  bool operator==(const AccessRun&) const = default;
};
void append_run(std::vector<AccessRun>& runs, AccessRun run);

// A "program point": all that was allocated, copied or counted at one stack.
struct DhatPoint {
  std::vector<LabelId> frames;  // innermost first, without the allocation function
  HeapFigures figures;          // all its blocks count as short-lived if their mean lifetime is short
  Cost peak_blocks = 0;
  Cost most_bytes = 0, most_blocks = 0;  // at its own peak
  double lifetimes = 0;                  // their sum, which can pass 2^63
  Cost read_bytes = 0, written_bytes = 0;
  std::vector<AccessRun> accesses;  // by offset; only if all its blocks have one size

  double mean_lifetime() const;
  Cost block_size() const;  // that `accesses` covers
  // The frames stay. The sum of two maxima is only a bound.
  DhatPoint& operator+=(const DhatPoint& other);
};

struct DhatProfile {
  std::string mode = "heap";
  std::string verb = "Allocated";
  bool has_lifetimes = true;  // without them, a point has only its total bytes and blocks
  bool has_accesses = true;
  std::string byte_word = "byte", bytes_word = "bytes", blocks_word = "blocks";
  std::string time_unit = "instrs", million_time_units = "Minstr";
  Cost short_lifetime = 500;
  std::string command;
  Cost pid = 0;
  Cost end_time = 0, peak_time = 0;
  Ending ending;
  NameTable labels;
  std::vector<DhatPoint> points;

  DhatPoint total() const;
};

bool is_dhat(std::string_view bytes);
// Throws Error. `name` stands for the file in messages.
DhatProfile parse_dhat(std::string_view bytes, std::string_view name);
// No two points may have the same frames.
std::string dhat_text(const DhatProfile& profile);

// The figures that Massif has too, with one snapshot: the peak.
HeapProfile as_heap_profile(const DhatProfile& profile);

}  // namespace mylna::profile
