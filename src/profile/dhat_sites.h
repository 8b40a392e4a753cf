#pragma once

// A DHAT profile by site. A site is the innermost frame of a stack in the user's own code, with the next such
// frame: the first alone is often a wrapper of malloc.

#include <optional>

#include "profile/dhat_profile.h"

namespace mylna::profile {

struct DhatSite {
  DhatPoint sum;                      // with the frames of its largest stack
  std::size_t own = 0;                // the index of the site among them
  std::optional<std::size_t> caller;  // and of the next of the user's frames
  Cost untouched_bytes = 0;           // at least so many were neither read nor written
  Cost stack_count = 0;
};

// Most bytes first.
std::vector<DhatSite> dhat_sites(const DhatProfile& profile);

// Sites whose blocks cost more than they give. Each has only those of its stacks that do.
struct DhatConcern {
  enum class Kind { kShortLived, kNeverRead, kMostlyUntouched };

  Kind kind;
  std::string_view key, title;
  std::string meaning;
  std::vector<DhatSite> sites;  // the worst first; none below 1% of all blocks, or bytes
};

// Those that the profile has the figures for.
std::vector<DhatConcern> dhat_concerns(const DhatProfile& profile);

// "0-15, 32-39": the offsets that were never accessed.
std::string untouched_offsets(const DhatPoint& point);

}  // namespace mylna::profile
