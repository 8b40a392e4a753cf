// How Lowering tests and fills bytes of any number.

#include <algorithm>
#include <bit>

#include "guest/borrowing.h"
#include "guest/layout.h"
#include "translate/backend/lowering.h"

namespace mylna::translate {
namespace {

// Calls `visit(piece)` for the pieces of at most eight bytes that cover them.
template <class Visit>
void for_each_piece(const x86::Place& memory, int size, Visit&& visit) {
  for (int done = 0; done < size;) {
    const int piece = static_cast<int>(std::bit_floor<unsigned>(std::min(size - done, 8)));
    visit(memory.part(piece, done));
    done += piece;
  }
}

}  // namespace

bool Lowering::has_zero_register() const { return guest::tick_register_is_zero && out_.scratch().borrowed; }

void Lowering::compare_with_zero(const Place& memory) {
  has_zero_register()
      ? code_.put(x86::Arithmetic::kCompare, memory, Place::of(guest::kTickRegister, memory.size))
      : code_.put(x86::Arithmetic::kCompare, memory, 0);
}

void Lowering::store_constant(const Place& memory, std::int64_t value) {
  value == 0 && has_zero_register() ? code_.put_move(memory, Place::of(guest::kTickRegister, memory.size))
                                    : code_.put_move(memory, value);
}

// A register of all ones tests 32 bytes at once, but has to be saved and restored.
bool Lowering::is_worth_a_vector(std::size_t first, int least_bytes) const {
  int bytes = 0;
  for (const x86::Instruction& next : region_.instructions().subspan(first)) {
    if (next.flow != x86::Flow::kNext || names_vector_scratch(next)) break;
    const x86::Operand* memory = next.memory_operand();
    if (memory != nullptr && memory->size >= 32 && next.encoding != x86::Encoding::kLegacy)
      bytes += memory->size;
  }
  return bytes >= least_bytes;
}

void Lowering::prepare_loop() {
  const auto is_wide_check = [](const Operation& each) {
    return each.opcode == ir::Opcode::kCheck && each.second.number >= 32;
  };
  if (std::ranges::any_of(region_.operations(), is_wide_check) &&
      std::ranges::none_of(region_.instructions(), names_vector_scratch) && is_worth_a_vector(0, 32))
    out_.spill_vector();
}

void Lowering::lower_probe(const Operation& operation) {
  using x86::Condition;
  const int size = static_cast<int>(operation.second.number);
  if (size <= 8 && std::has_single_bit<unsigned>(size) && keeps_flags() && !out_.in_cold_area()) {
    const Place memory = place_of(operation.first).part(size);
    out_.spill(x86::kRcx);
    code_.put_move(Place::of(x86::kRcx), memory);
    const auto zero = code_.skip_if_rcx_zero();
    const auto fail = [&] { branch(Condition::kAlways, operation.label); };
    is_ready_for(operation.label) ? fail() : void(code_.jump(out_.out_of_line(fail)));
    return code_.land(zero);
  }
  take_flags();
  if (size >= 32 && operation.opcode == ir::Opcode::kCheck &&
      region_.instructions()[index_].encoding != x86::Encoding::kLegacy && is_worth_a_vector(index_, 64))
    out_.spill_vector();
  const Place memory = place_of(operation.first);
  if (out_.scratch().vector && size % 16 == 0) {
    const int piece = std::min(size, 32);
    for (int offset = 0; offset < size; offset += piece) {
      code_.vptest(x86::vector(Scratch::kVector, piece), x86::to_memory(memory.part(8, offset), piece));
      branch(Condition::kNotEqual, operation.label);
    }
    return;
  }
  for_each_piece(memory, size, [&](const Place& piece) {
    compare_with_zero(piece);
    branch(Condition::kNotEqual, operation.label);
  });
}

// It leaves the flags alone.
void Lowering::lower_fill(const Operation& operation) {
  namespace reg = x86::reg;
  constexpr int kByWords = 64, kByVectors = 320;
  const int size = static_cast<int>(operation.second.number);
  const int value = operation.pattern == 0 ? 0 : -1;
  const Place memory = place_of(operation.first);
  if (size < kByWords || (size == kByWords && value == 0))
    return for_each_piece(memory, size, [&](const Place& piece) { store_constant(piece, value); });
  if (size <= kByVectors) {
    // Legacy SSE leaves the upper bits of the register alone.
    const x86::Mem slot = x86::resized(MYLNA_CONTEXT(vector_spill), 16);
    out_.restore_vector();
    code_.movaps(slot, reg::xmm15);
    value == 0 ? code_.pxor(reg::xmm15, reg::xmm15) : code_.pcmpeqd(reg::xmm15, reg::xmm15);
    for (int done = 0; done < size; done += 16)
      code_.movups(x86::to_memory(memory.part(8, std::min(done, size - 16)), 16), reg::xmm15);
    code_.movaps(reg::xmm15, slot);
    return;
  }
  require((taken_ >> x86::kRdi & 1) == 0 && operation.first.space != ir::Space::kContext &&
              !out_.services_.process.tool->owns_gs(),
          "so many bytes cannot be filled there");
  for (const x86::Gpr used : {x86::kRax, x86::kRcx, x86::kRdi}) out_.spill(used);
  code_.put_address(Place::of(x86::kRdi), memory);
  if (operation.first.space == ir::Space::kSegment) {
    code_.put_move(Place::of(x86::kRcx), guest::kShadowOffset + guest::kSegmentBias);
    code_.put_address(Place::of(x86::kRdi), {.base = x86::kRdi, .index = x86::kRcx});
  }
  code_.put_move(Place::of(x86::kRcx), size);
  code_.put_move(Place::of(x86::kRax), operation.pattern);
  code_.rep().stosb();
}

}  // namespace mylna::translate
