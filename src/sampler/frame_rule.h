#pragma once

#include <elfutils/libdw.h>

#include <optional>
#include <vector>

#include "sampler/registers.h"
#include "sampler/stack_memory.h"

namespace mylna::sampler {

// How to get the caller's registers at one instruction: a row of the call frame information.
class FrameRule {
 public:
  static std::optional<FrameRule> read(Dwarf_CFI* table, Address address);

  bool is_outermost() const { return outermost_; }
  // The frame below a signal's was interrupted, so its pc is not a return address.
  bool is_signal_frame() const { return signal_frame_; }
  // The frame is linked into the chain of frame pointers here.
  bool uses_frame_pointer() const;

  std::optional<Registers> caller(const Registers& callee, StackMemory& memory) const;

 private:
  using Expression = std::vector<Dwarf_Op>;
  struct Saved {
    unsigned number;
    Expression location;
  };

  Expression frame_address_;
  std::vector<Saved> saved_;  // the other registers keep their values
  bool outermost_ = false;
  bool signal_frame_ = false;
};

}  // namespace mylna::sampler
