#pragma once

// A heap profile by call site. A site is the innermost frame of a stack that lies in the user's own code,
// not in an allocator, a container or a system library.

#include <vector>

#include "profile/heap_profile.h"

namespace mylna::profile {

bool is_library_frame(const HeapFrame& frame);

struct HeapSite {
  LabelId label = 0;
  std::vector<LabelId> callers;  // of the site's largest stack, innermost first
  HeapFigures figures;           // only peak_bytes is known if the profile has no stacks
};

// Largest at the peak first. Frames that differ only in their address are one site.
std::vector<HeapSite> heap_sites(const HeapProfile& heap);

struct SiteBytes {
  LabelId label = 0;  // for one site, the same in every snapshot and in heap_sites()
  Cost bytes = 0;
};

// For each snapshot, its live bytes by site, largest first; nothing for a snapshot without a tree.
std::vector<std::vector<SiteBytes>> heap_timeline(const HeapProfile& heap);

}  // namespace mylna::profile
