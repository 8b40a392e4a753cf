#pragma once

#include <map>
#include <optional>
#include <unordered_map>
#include <vector>

#include "guest/address_space.h"
#include "translate/liveness.h"

namespace mylna::translate {

// A slot such as the PLT's is taken to keep its value, so that a branch through it can be linked like a
// direct one. Emitted code compares the slot first.
struct Expectation {
  Address slot;
  Address target;
};

// Needs the translator's lock.
class Expectations {
 public:
  Expectations(const guest::AddressSpace& space, x86::DecodeCache& decoder)
      : space_(space), decoder_(decoder) {}

  std::optional<Expectation> for_indirect(const CodeWindow& window, const x86::Instruction& branch) const;
  // For a direct call or jump to a PLT stub, which is then passed over.
  std::optional<Expectation> past_stub(const CodeWindow& window, const x86::Instruction& branch);

  // The branch at `pc` has gone elsewhere. One that keeps doing so gets no expectation any more.
  void note_surprise(Address pc) { ++surprises_[pc]; }
  // Forgets the stubs in `range`, and adds the code that may pass over them to `outdated`.
  void forget_stubs(Range range, std::vector<Range>& outdated);

 private:
  const guest::AddressSpace& space_;
  x86::DecodeCache& decoder_;
  std::unordered_map<Address, int> surprises_;
  std::map<Address, Range> passed_stubs_;  // by their last bytes, with the text that may pass over them
};

}  // namespace mylna::translate
