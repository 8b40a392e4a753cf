#pragma once

#include <algorithm>
#include <vector>

namespace mylna::report {

// For --merge-recursive-frames: drops the cycle of at most `longest` frames that one at `pc` would close.
template <class Entry, class Pc, class PcOf>
void drop_cycle(std::vector<Entry>& entries, Pc pc, std::size_t longest, PcOf pc_of) {
  for (std::size_t length = 1; length <= std::min(longest, entries.size()); ++length) {
    if (pc_of(entries[entries.size() - length]) == pc) return entries.resize(entries.size() - length);
  }
}

}  // namespace mylna::report
