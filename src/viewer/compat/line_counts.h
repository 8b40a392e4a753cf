#pragma once

// Cachegrind's files as its scripts see them: counts by file, function and line, added up or subtracted.

#include <map>
#include <set>
#include <string>
#include <vector>

#include "profile/profile.h"
#include "viewer/settings.h"

namespace mylna::viewer {

struct LineCounts {
  using Lines = std::map<std::uint32_t, profile::Costs>;
  struct File {
    std::map<std::string, Lines> functions;
    std::set<std::string> original_paths;  // before --mod-filename
  };
  struct Input {
    std::string command;
    std::vector<std::string> descriptions;
  };

  // With `subtracts`, the first of settings.files is taken from the second. Throws Error.
  LineCounts(const Settings& settings, bool subtracts);

  profile::Costs zero() const { return profile::Costs(events.size()); }
  profile::Costs sum_of(const Lines& lines) const;

  std::vector<std::string> events;
  std::vector<Input> inputs;
  std::map<std::string, File> files;
  profile::Costs totals;  // like all the costs here, one for each event
};

}  // namespace mylna::viewer
