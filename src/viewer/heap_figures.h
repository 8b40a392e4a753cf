#pragma once

// What --sort and --show can name in a heap profile.

#include <array>
#include <string_view>
#include <vector>

#include "viewer/inputs.h"
#include "viewer/settings.h"

namespace mylna::viewer {

struct HeapFigure {
  std::string_view name;
  std::string_view title;
  profile::Cost profile::HeapFigures::*member;

  // Valgrind's files have no other.
  bool is_peak() const { return member == &profile::HeapFigures::peak_bytes; }
  // DHAT's copies and events have no others.
  bool is_total() const {
    return member == &profile::HeapFigures::total_bytes || member == &profile::HeapFigures::total_blocks;
  }
};

inline constexpr std::array<HeapFigure, 6> kHeapFigures = {{
    {"peak", "bytes at the peak", &profile::HeapFigures::peak_bytes},
    {"bytes", "bytes in all", &profile::HeapFigures::total_bytes},
    {"blocks", "blocks in all", &profile::HeapFigures::total_blocks},
    {"short-lived", "short-lived blocks", &profile::HeapFigures::short_lived_blocks},
    {"unfreed-bytes", "bytes never freed", &profile::HeapFigures::unfreed_bytes},
    {"unfreed-blocks", "blocks never freed", &profile::HeapFigures::unfreed_blocks},
}};

// Both pass over other names, which may be events of another file.
std::vector<const HeapFigure*> shown_figures(const Settings& settings);  // all, if --show names none
std::vector<const HeapFigure*> sort_figures(const Settings& settings);  // else those of --show, else the peak

// Throws Error if --sort or --show names something that none of the inputs has.
void check_event_names(const Inputs& inputs, const Settings& settings);

}  // namespace mylna::viewer
