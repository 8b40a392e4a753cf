#include "dwarf/dropped_lines.h"

#include <dwarf.h>

#include <utility>
#include "dwarf/entries.h"

namespace mylna::dwarf {
namespace {

// Reads zeros past the end.
struct LineCursor {
  Bytes bytes;
  std::uint64_t at = 0;

  template <class Number>
  Number take() {
    return number_at<Number>(bytes, std::exchange(at, at + sizeof(Number)));
  }
  std::uint64_t take_leb128() {
    std::uint64_t value = 0;
    for (unsigned shift = 0;; shift += 7) {
      const auto byte = take<std::uint8_t>();
      if (shift < 64) value |= std::uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) return value;
    }
  }
  void skip(std::uint64_t count) { at += std::min(count, bytes.size()); }
};

}  // namespace

void move_dropped_lines(std::span<std::uint8_t> section, std::uint64_t offset, Address code_start) {
  constexpr Address kFarAway = Address{1} << 62;
  LineCursor in{section};
  in.skip(offset);
  std::uint64_t length = in.take<std::uint32_t>();
  const bool is_wide = length == 0xFFFFFFFF;
  if (is_wide) length = in.take<std::uint64_t>();
  if (in.at > section.size() || length > section.size() - in.at) return;
  in.bytes = in.bytes.first(in.at + length);
  const auto version = in.take<std::uint16_t>();
  if (version >= 5) in.skip(2);  // the sizes of an address and of a segment
  const std::uint64_t header_length = is_wide ? in.take<std::uint64_t>() : in.take<std::uint32_t>();
  LineCursor header = in;
  header.skip(version >= 4 ? 5 : 4);
  const auto opcode_base = header.take<std::uint8_t>();
  const Bytes operand_counts = bytes_from(header.bytes, header.at);

  bool has_address = false, is_dropped = false;  // the present sequence
  for (in.skip(header_length); in.at < in.bytes.size();) {
    const auto opcode = in.take<std::uint8_t>();
    if (opcode >= opcode_base) continue;
    if (opcode == DW_LNS_fixed_advance_pc) {
      in.skip(2);
    } else if (opcode != 0) {
      for (int left = number_at<std::uint8_t>(operand_counts, opcode - 1); left > 0; --left) in.take_leb128();
    } else {
      const std::uint64_t size = in.take_leb128();
      const auto extended = number_at<std::uint8_t>(in.bytes, in.at);
      if (extended == DW_LNE_end_sequence) has_address = false;
      if (extended == DW_LNE_set_address && size == 1 + sizeof(Address) && in.at + size <= in.bytes.size()) {
        if (!std::exchange(has_address, true))
          is_dropped = number_at<Address>(in.bytes, in.at + 1) < code_start;
        if (is_dropped) std::memcpy(&section[in.at + 1], &kFarAway, sizeof kFarAway);
      }
      in.skip(size);
    }
  }
}

}  // namespace mylna::dwarf
