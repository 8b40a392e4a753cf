#pragma once

#include <Zydis/Zydis.h>

#include <algorithm>
#include <array>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "random.h"

// The instructions that the decoder knows, found by offering it every opcode of every encoding space.
namespace mylna::fuzzer {

struct Decoded {
  std::array<std::uint8_t, 32> bytes;
  ZydisDecodedInstruction raw;
  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operand;

  // Fills the rest from `bytes`.
  bool decode();
  std::span<const std::uint8_t> code() const { return {bytes.data(), raw.length}; }
  std::span<const ZydisDecodedOperand> operands() const { return {operand.data(), raw.operand_count}; }
  std::string_view name() const { return ZydisMnemonicGetString(raw.mnemonic); }
  std::string text() const;
  bool is_named(std::initializer_list<std::string_view> prefixes) const {
    return std::any_of(prefixes.begin(), prefixes.end(),
                       [this](std::string_view prefix) { return name().starts_with(prefix); });
  }
};

// The fields that select an instruction, as opposed to its operands.
struct Opcode {
  enum class Space : std::uint8_t { kLegacy, kVex, kEvex };

  Space space;
  std::uint8_t map, prefix, wide, length, byte, modrm;
};

struct Mnemonic {
  ZydisMnemonic id;
  std::vector<Opcode> opcodes;
};

enum class Features : std::uint8_t { kOfHost, kAll };

// User-mode instructions with a reproducible result. None enters the kernel or changes a segment.
std::vector<Mnemonic> list_mnemonics(Features features);

// One of its encodings, with random registers, addressing, prefixes and immediates. Many attempts fail.
std::optional<Decoded> try_encoding(const Mnemonic& mnemonic, Features features, Random& random);

}  // namespace mylna::fuzzer
