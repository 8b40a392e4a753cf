#pragma once

#include <Zydis/MetaInfo.h>
#include <Zydis/Mnemonic.h>

#include <array>
#include <cstdint>
#include <span>
#include <string>

#include "base/address.h"

namespace mylna::x86 {

enum Gpr : std::uint8_t {
  kRax,
  kRcx,
  kRdx,
  kRbx,
  kRsp,
  kRbp,
  kRsi,
  kRdi,
  kR8,
  kR9,
  kR10,
  kR11,
  kR12,
  kR13,
  kR14,
  kR15
};
inline constexpr int kGprCount = 16;
inline constexpr int kMaxInstructionLength = 15;
inline constexpr int kMaxMarkerLength = 19;  // a marker sequence counts as one instruction

constexpr bool fits_int32(std::int64_t value) { return value == static_cast<std::int32_t>(value); }
// Such an address fits an immediate.
constexpr bool is_low(Address address) { return address <= INT32_MAX; }

// Bits of rflags.
enum Flag : std::uint16_t {
  kCarry = 0x1,
  kParity = 0x4,
  kAdjust = 0x10,
  kZero = 0x40,
  kSign = 0x80,
  kTrapFlag = 0x100,
  kDirection = 0x400,
  kOverflow = 0x800,
  kArithmeticFlags = kCarry | kParity | kAdjust | kZero | kSign | kOverflow,
};

// In the order of the encoding; the low bit negates.
enum class Condition : std::uint8_t {
  kOverflow,
  kNoOverflow,
  kBelow,
  kAboveOrEqual,
  kEqual,
  kNotEqual,
  kBelowOrEqual,
  kAbove,
  kSign,
  kNoSign,
  kParity,
  kNoParity,
  kLess,
  kGreaterOrEqual,
  kLessOrEqual,
  kGreater,
  kAlways,
};
constexpr Condition negated(Condition condition) { return Condition(static_cast<int>(condition) ^ 1); }
bool condition_holds(Condition condition, std::uint64_t flags);

enum class RegisterClass : std::uint8_t { kNone, kGpr, kHighByte, kVector, kMask, kMmx, kX87, kOther };

struct Register {
  RegisterClass type;
  std::uint8_t index;  // ah to bh have the index of their full register

  explicit operator bool() const { return type != RegisterClass::kNone; }
  bool is_gpr() const { return type == RegisterClass::kGpr || type == RegisterClass::kHighByte; }
  bool is(Gpr gpr) const { return type == RegisterClass::kGpr && index == gpr; }
  bool operator==(const Register&) const = default;
};

enum class Segment : std::uint8_t { kFlat, kFs, kGs };

struct Operand {
  enum class Kind : std::uint8_t { kRegister, kMemory, kAddress, kImmediate };  // kAddress is never accessed

  std::int64_t value;  // an immediate, or a displacement with rip already added
  std::uint16_t size;  // the bytes accessed
  Kind kind;
  Register reg;  // or the base of an address
  Register index;
  std::uint8_t scale;
  std::uint8_t width;    // of the register, or of a vector index, in bytes
  std::uint8_t element;  // in bytes, as the decoder has it: not reliable for legacy integer vectors
  Segment segment;
  bool read : 1;
  bool written : 1;
  bool conditional : 1;  // the write may not happen
  bool hidden : 1;
  bool rip_relative : 1;

  bool is_register() const { return kind == Kind::kRegister; }
  bool is_memory() const { return kind == Kind::kMemory; }
  bool is_immediate() const { return kind == Kind::kImmediate; }
  bool is(Gpr gpr) const { return is_register() && reg.is(gpr); }
  bool is(RegisterClass type) const { return is_register() && reg.type == type; }
  bool has_address() const { return kind == Kind::kMemory || kind == Kind::kAddress; }
  bool is_absolute() const { return !reg && !index && segment == Segment::kFlat; }
  // A register plus a constant.
  bool is_based_on(Gpr gpr) const {
    return has_address() && reg.is(gpr) && !index && segment == Segment::kFlat;
  }
};

// What the translator must do beyond copying the instruction.
enum class Flow : std::uint8_t {
  kNext,
  kBranch,
  kCountBranch,  // jrcxz and loop
  kJump,
  kIndirectJump,
  kCall,
  kIndirectCall,
  kReturn,
  kSyscall,
  kEmulated,       // cpuid, xgetbv, the fs and gs bases, ret with a count
  kTrap,           // ud2, int3, hlt: never falls through by itself
  kClientRequest,  // this and the next two are the marker sequences of valgrind.h
  kGetUnwrapped,
  kCallUnwrapped,
  kUnsupported,  // undecodable, or changes a segment
};

enum class Encoding : std::uint8_t { kLegacy, kVex2, kVex3, kEvex };

// Operands leave out the flags, rip, the write mask, and the stack pointer and slot of push, pop, call and
// ret.
struct Instruction {
  static constexpr int kMaxOperands = 7;

  Address pc;
  ZydisMnemonic mnemonic;
  ZydisInstructionCategory category;
  std::uint16_t flags_read;
  std::uint16_t flags_written;  // for certain
  std::uint16_t flags_touched;  // read, or possibly written
  std::uint16_t used_gprs, written_gprs;
  Flow flow;
  Encoding encoding;
  Condition condition;
  std::uint8_t length;
  std::uint8_t operand_size;
  std::uint8_t operand_count;
  std::uint8_t mask;  // the write mask register, or 0
  std::uint8_t prefix_count;
  std::uint8_t modrm_offset;  // 0 if there is none
  std::uint8_t immediate_size;
  std::uint8_t first_memory;  // the index of the first operand that is in memory, plus one
  bool zeroing : 1;
  bool broadcast : 1;
  bool masks_faults : 1;  // masked-off memory elements are not accessed
  bool address32 : 1;
  bool repeated : 1;
  bool locked : 1;
  bool uses_x87 : 1;  // or MMX
  std::array<std::uint8_t, kMaxInstructionLength> bytes;
  std::array<Operand, kMaxOperands> operand;

  Address next() const { return pc + length; }
  Address target() const { return operand[0].value; }
  std::span<const Operand> operands() const { return {operand.data(), operand_count}; }
  bool is_call() const {
    return flow == Flow::kCall || flow == Flow::kIndirectCall || flow == Flow::kCallUnwrapped;
  }
  bool is_conditional_branch() const { return flow == Flow::kBranch || flow == Flow::kCountBranch; }
  bool is_indirect_branch() const { return flow == Flow::kIndirectJump || flow == Flow::kIndirectCall; }
  bool falls_through() const { return flow == Flow::kNext || is_conditional_branch(); }
  bool is_string() const { return category == ZYDIS_CATEGORY_STRINGOP; }
  bool is_atomic() const {
    return locked || (mnemonic == ZYDIS_MNEMONIC_XCHG && memory_operand() != nullptr);
  }
  bool pops_flags() const { return mnemonic == ZYDIS_MNEMONIC_POPFQ || mnemonic == ZYDIS_MNEMONIC_POPF; }
  const Operand* memory_operand() const { return first_memory != 0 ? &operand[first_memory - 1] : nullptr; }
  // One bit for each general register that it names, addresses included.
  std::uint16_t gprs_used() const { return used_gprs; }
  std::uint16_t gprs_written() const { return written_gprs; }
  // Those whose old value the most common instructions neither read nor keep in part.
  std::uint16_t gprs_overwritten() const;
  bool writes(Gpr gpr) const { return (gprs_written() >> gpr & 1) != 0; }
};

// Returns false if the instruction runs past the end of `code`.
bool decode(std::span<const std::uint8_t> code, Address pc, Instruction& instruction);

// Where an instruction's bytes hold the values of its operands.
struct Constants {
  struct Field {
    std::uint8_t offset, size;  // the size is 0 if there is none
    std::uint8_t operand;
    bool is_signed, is_relative;
  };
  Field displacement{}, immediate{};
  // With other bytes in the two fields, which come last, only those operands' values would differ.
  bool are_all_that_varies = false;
};
bool decode(std::span<const std::uint8_t> code, Address pc, Instruction& instruction, Constants& constants);

// One line for each instruction.
std::string disassemble(std::span<const std::uint8_t> code, Address pc);

}  // namespace mylna::x86
