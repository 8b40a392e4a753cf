// The integer instructions that Emitter encodes by itself.

#include "x86/emitter.h"

namespace mylna::x86 {
namespace {

constexpr bool fits_int8(std::int32_t value) { return value == static_cast<std::int8_t>(value); }
// The low bit of most opcodes tells words from bytes.
constexpr int for_size(int byte_opcode, int size) { return byte_opcode | (size != 1 ? 1 : 0); }

}  // namespace

// `field` is a register or a part of the opcode.
void Emitter::encode(int opcode, int size, int field, const Place& place, bool field_is_register) {
  constexpr int kNoIndex = 4, kHasScaledIndex = 4, kNoBase = 5;
  const bool has_base = place.base != Place::kNone, has_index = place.index != Place::kNone;
  HostCode next = here();
  if (place.segment != Segment::kFlat) *next++ = place.segment == Segment::kFs ? 0x64 : 0x65;
  if (size == 2) *next++ = 0x66;
  const int extension = (size == 8 ? 8 : 0) | (field >> 3) << 2 | (has_index ? place.index >> 3 : 0) << 1 |
                        (has_base ? place.base >> 3 : 0);
  // Without the prefix, these four would be ah to bh.
  const bool names_low_byte = (size == 1 && field_is_register && field >= kRsp) ||
                              (!place.is_memory && place.size == 1 && place.base >= kRsp);
  if (extension != 0 || names_low_byte) *next++ = 0x40 | extension;
  if (opcode > 0xFF) *next++ = opcode >> 8;
  *next++ = opcode;
  const int middle = (field & 7) << 3;
  if (!place.is_memory) {
    *next++ = 0xC0 | middle | (place.base & 7);
    return move_to(next);
  }
  const int base = has_base ? place.base & 7 : kNoBase;
  const int mode = !has_base || (place.offset == 0 && base != kNoBase) ? 0 : fits_int8(place.offset) ? 1 : 2;
  if (has_index || !has_base || base == kHasScaledIndex) {
    *next++ = mode << 6 | middle | kHasScaledIndex;
    *next++ =
        has_index ? __builtin_ctz(place.scale) << 6 | (place.index & 7) << 3 | base : kNoIndex << 3 | base;
  } else {
    *next++ = mode << 6 | middle | base;
  }
  move_to(next);
  if (mode != 0 || !has_base) put_constant(place.offset, mode == 1 ? 1 : 4);
}

void Emitter::put_constant(std::int32_t constant, int size) {
  HostCode start = here();
  if (size >= 4) return raw(constant);
  start[0] = constant;
  if (size == 2) start[1] = constant >> 8;
  move_to(start + size);
}

void Emitter::put_move(const Place& to, const Place& from) {
  if (to.is_memory) return encode(for_size(0x88, to.size), to.size, from.base, to);
  const int size = from.is_memory ? from.size : std::min(to.size, from.size);
  size < 4 ? encode(for_size(0x0FB6, size), 4, to.base, from.part(size)) : encode(0x8B, size, to.base, from);
}

void Emitter::put_move(const Place& to, std::int64_t constant) {
  const bool is_short = static_cast<std::uint64_t>(constant) <= UINT32_MAX;
  if (to.is_memory || (!is_short && fits_int32(constant))) {
    encode(for_size(0xC6, to.size), to.size, 0, to, false);
    return put_constant(static_cast<std::int32_t>(constant), to.size);
  }
  if (!is_short || to.base >= kR8) raw<std::uint8_t>((is_short ? 0x40 : 0x48) | to.base >> 3);
  raw<std::uint8_t>(0xB8 | (to.base & 7));
  is_short ? raw<std::uint32_t>(constant) : raw(constant);
}

void Emitter::put_address(const Place& to, const Place& memory) {
  Place flat = memory;
  flat.segment = Segment::kFlat;
  encode(0x8D, to.size, to.base, flat);
}

void Emitter::put(Arithmetic operation, const Place& first, const Place& second) {
  const int row = static_cast<int>(operation) << 3;
  if (second.is_memory) return encode(for_size(row | 2, second.size), second.size, first.base, second);
  encode(for_size(row, first.size), first.size, second.base, first);
}

void Emitter::put(Arithmetic operation, const Place& first, std::int32_t constant) {
  const bool is_short = first.size != 1 && fits_int8(constant);
  encode(is_short ? 0x83 : for_size(0x80, first.size), first.size, static_cast<int>(operation), first, false);
  put_constant(constant, is_short ? 1 : first.size);
}

void Emitter::put_test(const Place& first, Gpr second) {
  encode(for_size(0x84, first.size), first.size, second, first);
}

void Emitter::put_test(const Place& first, std::int32_t constant) {
  encode(for_size(0xF6, first.size), first.size, 0, first, false);
  put_constant(constant, first.size);
}

}  // namespace mylna::x86
