#pragma once

// What changed between two profiles: the data behind --diff.

#include <cstdlib>
#include <string>
#include <vector>

#include "viewer/inputs.h"
#include "viewer/settings.h"

namespace mylna::viewer {

struct Change {
  profile::Cost before = 0;
  profile::Cost after = 0;
  // For samples: how far apart chance alone may put the two.
  profile::Cost uncertainty = 0;

  profile::Cost difference() const { return profile::saturating_sum(after, -before); }
  double percent() const;  // infinite if something grew from nothing
  bool may_be_noise() const { return uncertainty != 0 && std::abs(difference()) <= uncertainty; }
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
  std::size_t listed_events = 1;       // in how many of the first a change makes an item
  std::vector<Change> totals;
  std::vector<ChangedItem> items;  // the largest change first
  std::vector<std::string> flaws;  // why the two runs cannot be compared; each fails the gate
};

// Each side holds one file. Throws Error if they are of different kinds.
Comparison compare(const Inputs& before, const Inputs& after, const Settings& settings);

// The items that changed in the event, the largest change first.
std::vector<const ChangedItem*> changes_in(const Comparison& comparison, std::size_t event);

// Whether the growth is above the limit even if chance has added all that it can.
bool surely_grew_above(Change change, double limit_percent);
// Why --fail-above fails, or nothing.
std::string gate_failure(const Comparison& comparison, double limit_percent);

}  // namespace mylna::viewer
