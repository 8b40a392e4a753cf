#pragma once

#include <algorithm>

#include "ir/value.h"

namespace mylna::toolkit {

// The running thread's copy of a `constinit thread_local` variable of the runtime's, as an operand. For an
// array it is the first 8 bytes. It serves state that has no room in Thread::state, or that is not the
// tool's own.
template <class T>
ir::Value thread_local_slot(const T& variable) {
  const auto from_fs =
      static_cast<std::int64_t>(address_of(&variable) - address_of(__builtin_thread_pointer()));
  return ir::slot(ir::Space::kContext, from_fs - guest::Thread::context_offset(),
                  std::min<int>(sizeof(T), 8));
}

}  // namespace mylna::toolkit
