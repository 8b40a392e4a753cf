#pragma once

// What changed between two profiles: the data behind --diff.

#include <string>
#include <vector>

#include "viewer/inputs.h"
#include "viewer/settings.h"

namespace mylna::viewer {

struct Change {
  profile::Cost before = 0;
  profile::Cost after = 0;

  profile::Cost difference() const { return profile::saturating_sum(after, -before); }
  double percent() const;  // infinite if something grew from nothing
};

// A function, or a heap's call site.
struct ChangedItem {
  std::string name;
  std::string label;  // for people
  std::string file;
  std::vector<Change> costs;  // by event
  Change calls;
};

struct Comparison {
  std::string item_kind;
  std::vector<profile::Event> events;  // those that both sides have; the one to sort by is first
  std::size_t gated_events = 1;        // how many of the first --fail-above looks at
  std::vector<Change> totals;
  std::vector<ChangedItem> items;  // the largest change first
};

// Each side holds one file. Throws Error if they are of different kinds.
Comparison compare(const Inputs& before, const Inputs& after, const Settings& settings);

// Why --fail-above fails, or nothing.
std::string gate_failure(const Comparison& comparison, double limit_percent);

}  // namespace mylna::viewer
