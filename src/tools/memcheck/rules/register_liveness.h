#pragma once

#include "guest/thread.h"

namespace mylna::memcheck {

struct RegisterSet {
  std::array<std::uint8_t, x86::kGprCount> gpr_bytes{};  // a bit for each byte
  std::uint64_t others = 0;  // as bits of RegisterShadow::dirty, without the flags
  std::uint16_t flags = 0;

  bool operator==(const RegisterSet&) const = default;
  bool empty() const { return *this == RegisterSet(); }
};

// Whether the code from `pc` on may read one of the registers before it overwrites it. `callers` are the
// calls that it will return from, outermost first. It looks a bounded way ahead, into callees and callers
// too.
bool may_be_read(const RegisterSet& registers, Address pc, std::span<const guest::Frame> callers);

}  // namespace mylna::memcheck
