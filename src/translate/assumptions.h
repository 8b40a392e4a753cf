#pragma once

#include <map>
#include <vector>

#include "base/address.h"

namespace mylna::translate {

// What translations rely on beyond their own instructions: the text that was looked ahead into for the flags'
// sake, and memory that a tool takes to be constant. The unit is a mapping, so there are few. What else they
// assume, emitted code tests: see expectations.h and changing_code.h.
class Assumptions {
 public:
  void add(Range relied_on, Range code);
  // Forgets all about `changed`, and returns the code that relied on it.
  std::vector<Range> take_dependents(Range changed);

 private:
  struct Entry {
    Range relied_on, code;

    bool operator==(const Entry&) const = default;
  };

  std::multimap<Address, Entry> by_start_;
  std::uint64_t longest_ = 0;
  Entry latest_;
};

}  // namespace mylna::translate
