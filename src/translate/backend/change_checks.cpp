// The tests in a block whose code is changeable: see translate/changing_code.h.

#include <algorithm>

#include "translate/backend/block_emitter.h"
#include "translate/changing_code.h"

namespace mylna::translate {

// It comes before anything that relies on the code, such as a tool's guard, which changes flags that the old
// code had no use for. The flags stay saved until enter().
void BlockEmitter::emit_change_check(const ir::Region& region) {
  const Range guest_code{instructions_.front().pc, instructions_.back().next()};
  past_guard_ = code_.here();
  if (needs_poll(region)) emit_poll(true);
  save_flags();
  const x86::Gpr base = spill_any();
  x86::HostCode stale = out_of_line([&] { call_helper(services_.stale_code, keep(guest_code)); });
  code_.mov(x86::gpr(base), guest_code.start);
  // The bytes that were decoded count, not those that are there by now.
  std::array<std::uint8_t, kMaxChangeableBytes> decoded{};
  std::uint8_t* end = decoded.data();
  for (const x86::Instruction& each : instructions_) {
    end = std::copy_n(each.length > each.bytes.size() ? pointer_to(each.pc) : each.bytes.data(), each.length,
                      end);
  }
  const int size = static_cast<int>(guest_code.size());
  const int step = size >= 4 ? 4 : 1;
  for (int next = 0; next < size; next += step) {
    const int offset = std::min(next, size - step);
    std::int32_t expected = 0;
    std::memcpy(&expected, &decoded[offset], step);
    code_.cmp(x86::at(base, offset, step), expected);
    code_.jump_if(x86::Condition::kNotEqual, stale);
  }
  restore(base);
}

// It spares the flags, and looks at the low half of the address alone: a false alarm only splits the block.
void BlockEmitter::emit_patch_test(const x86::Instruction& store) {
  const x86::Operand to = testable_destination(store).value();
  if (to.is_absolute()) return;  // settled when the block was decoded
  const auto distance = static_cast<std::int32_t>(to.value + to.size - 1 - store.next());
  x86::Mem address = to.reg ? x86::at(x86::Gpr(to.reg.index), distance)
                            : asmjit::x86::ptr_abs(static_cast<std::uint64_t>(std::int64_t{distance}));
  if (to.index) address.setIndex(x86::gpr(to.index.index), __builtin_ctz(to.scale));

  restore_all();
  spill(x86::kRcx);
  const PatchingStore* data = keep(PatchingStore{mylna::address_of(code_.here())});
  x86::HostCode hit = out_of_line([&] { call_helper(services_.patching_store, data); });
  code_.lea(x86::reg::ecx, address);
  code_.mov(x86::reg::cl, 0);
  code_.jump_if_rcx_zero(hit);
  restore(x86::kRcx);
}

}  // namespace mylna::translate
