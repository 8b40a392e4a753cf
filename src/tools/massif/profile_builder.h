#pragma once

#include <span>

#include "profile/heap_profile.h"
#include "tools/massif/profiler.h"

namespace mylna::massif {

// Names the stacks of `snapshots`, and adds the ledger's figures by stack if one of them is the peak.
profile::HeapProfile build_profile(Profiler& profiler, const Ledger& ledger,
                                   std::span<const Snapshot> snapshots);

}  // namespace mylna::massif
