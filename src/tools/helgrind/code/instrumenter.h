#pragma once

#include "ir/region.h"

namespace mylna::helgrind {

struct Detector;

// Decides which accesses of a region are checked, and how.
void instrument_for_races(Detector& detector, ir::Region& region);

}  // namespace mylna::helgrind
