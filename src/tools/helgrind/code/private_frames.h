#pragma once

#include <map>

#include "debuginfo/unwind_table.h"
#include "guest/modules.h"
#include "x86/instruction.h"

namespace mylna::helgrind {

// Finds the functions of one module that never take the address of their frame, which no other thread can
// then reach. Not thread-safe.
class PrivateFrames {
 public:
  struct Frame {
    bool has_frame_pointer = false;
    bool is_private = false;

    bool holds(const x86::Operand& memory) const {
      return memory.reg.is(x86::kRsp) || (has_frame_pointer && memory.reg.is(x86::kRbp));
    }
  };

  PrivateFrames(const debuginfo::ElfImage& image, Address bias)
      : image_(image), functions_(image), bias_(bias) {}

  Frame frame_at(Address pc);

 private:
  Frame analyse(Range function) const;

  const debuginfo::ElfImage image_;
  const debuginfo::UnwindTable functions_;
  const Address bias_;
  std::map<Address, Frame> frames_;  // by the function's start
};

}  // namespace mylna::helgrind
