#include "tools/memcheck/rules/speculation.h"

#include <mutex>

#include "guest/memory.h"
#include "tools/memcheck/instrument/register_use.h"
#include "tools/memcheck/shadow/addressability.h"
#include "tools/memcheck/shadow/register_shadow.h"
#include "tools/memcheck/shadow/shadow.h"
#include "x86/decode_cache.h"

namespace mylna::memcheck {

namespace {

constexpr Shadowed kUnknownValue{0, ~0ULL};

// Whether it only computes with its operands.
bool is_pure(const x86::Instruction& instruction) {
  constexpr std::array kCategories{ZYDIS_CATEGORY_DATAXFER,   ZYDIS_CATEGORY_BINARY,  ZYDIS_CATEGORY_LOGICAL,
                                   ZYDIS_CATEGORY_LOGICAL_FP, ZYDIS_CATEGORY_SHIFT,   ZYDIS_CATEGORY_ROTATE,
                                   ZYDIS_CATEGORY_BITBYTE,    ZYDIS_CATEGORY_CONVERT, ZYDIS_CATEGORY_SETCC,
                                   ZYDIS_CATEGORY_CMOV,       ZYDIS_CATEGORY_BMI1,    ZYDIS_CATEGORY_BMI2,
                                   ZYDIS_CATEGORY_SSE,        ZYDIS_CATEGORY_AVX,     ZYDIS_CATEGORY_AVX2,
                                   ZYDIS_CATEGORY_NOP,        ZYDIS_CATEGORY_WIDENOP};
  constexpr std::array kExceptions{ZYDIS_MNEMONIC_DIV, ZYDIS_MNEMONIC_IDIV, ZYDIS_MNEMONIC_LDMXCSR,
                                   ZYDIS_MNEMONIC_VLDMXCSR};
  if (instruction.mnemonic == ZYDIS_MNEMONIC_LEA || instruction.mnemonic == ZYDIS_MNEMONIC_ENDBR64)
    return true;
  const x86::Operand* memory = instruction.memory_operand();
  const bool is_plain_load =
      memory == nullptr || (!memory->written && (!memory->index || memory->index.is_gpr()) &&
                            instruction.category != ZYDIS_CATEGORY_BITBYTE);
  return is_plain_load && !instruction.uses_x87 &&
         std::ranges::find(kCategories, instruction.category) != kCategories.end() &&
         std::ranges::find(kExceptions, instruction.mnemonic) == kExceptions.end();
}

// Those that describe a result. The others are clear.
Shadowed flags_of(Shadowed result, int size) {
  const std::uint64_t value = result.value & size_mask(size);
  return {std::uint64_t{flag_if(value == 0, x86::kZero)} |
              flag_if((value & sign_bit(size)) != 0, x86::kSign) |
              flag_if(std::popcount(value & 0xFF) % 2 == 0, x86::kParity),
          result_flags(result, size)};
}

Shadowed flags_of_sum(Shadowed a, Shadowed b, bool subtracts, int size) {
  const Shadowed result = (subtracts ? subtract(a, b) : add(a, b)).masked(size_mask(size));
  const std::uint64_t same_signs = subtracts ? a.value ^ b.value : ~(a.value ^ b.value);
  Shadowed flags = flags_of(result, size);
  flags.value |= flag_if(subtracts ? a.value < b.value : result.value < a.value, x86::kCarry) |
                 flag_if((same_signs & (a.value ^ result.value) & sign_bit(size)) != 0, x86::kOverflow);
  flags.undefined |= flag_if((a.undefined | b.undefined) != 0, x86::kCarry | x86::kOverflow);
  if (subtracts && !equality_undefined(a, b)) flags.undefined &= ~x86::kZero;
  return flags;
}

Shadowed with_sign_extended(Shadowed a, int size) {
  return {sign_extended(a.value, size), sign_extended(a.undefined, size)};
}

Shadowed shifted(ZydisMnemonic mnemonic, Shadowed a, int count, int size) {
  if (mnemonic == ZYDIS_MNEMONIC_SHL) return {a.value << count, a.undefined << count};
  if (mnemonic == ZYDIS_MNEMONIC_SHR) return {a.value >> count, a.undefined >> count};
  a = with_sign_extended(a, size);
  return {static_cast<std::uint64_t>(static_cast<std::int64_t>(a.value) >> count),
          static_cast<std::uint64_t>(static_cast<std::int64_t>(a.undefined) >> count)};
}

}  // namespace

bool decode_ahead(Address pc, x86::Instruction& instruction) {
  static std::mutex mutex;
  static auto* const decoder = new x86::DecodeCache;
  std::array<std::uint8_t, 32> bytes{};
  std::size_t size = bytes.size();
  if (!guest::copy_in(bytes.data(), pc, size)) {
    size = std::min<std::size_t>(size, page_up(pc + 1) - pc);
    if (!guest::copy_in(bytes.data(), pc, size)) return false;
  }
  const std::lock_guard lock(mutex);
  return decoder->decode(std::span(bytes).first(size), pc, instruction);
}

Speculation::Speculation(guest::Thread& running) : thread(&running), pc(running.regs.rip) {
  const RegisterShadow& registers = registers_of(running);
  for (int index = 0; index < x86::kGprCount; ++index)
    gpr[index] = {running.regs.gpr[index], registers.of(x86::Gpr(index))};
  flags = {running.regs.rflags, registers.is_dirty(kFlagsSlot) ? registers.flags : 0U};
}

// Of a wide operand, the first eight bytes.
std::optional<Shadowed> Speculation::load(Address from, int size) const {
  std::array<std::uint64_t, 8> words{};
  if (size > int{sizeof words} || !guest::copy_in(words.data(), from, size) ||
      is_below_stack(*thread, from) || shadow::has_reserved(from, size))
    return std::nullopt;
  Shadowed result{words[0]};
  std::memcpy(&result.undefined, shadow::of(from), std::min(size, 8));
  return result;
}

Shadowed Speculation::address_in(const x86::Instruction& instruction, const x86::Operand& operand) const {
  Shadowed sum{static_cast<std::uint64_t>(operand.value)};
  if (operand.reg) sum = add(sum, gpr[operand.reg.index]);
  if (const Shadowed index = gpr[operand.index.index]; operand.index)
    sum = add(sum, {index.value * operand.scale, index.undefined * operand.scale});
  if (instruction.address32) sum = sum.masked(UINT32_MAX);
  if (operand.segment != x86::Segment::kFlat)
    sum.value += operand.segment == x86::Segment::kFs ? thread->regs.fs_base : thread->regs.gs_base;
  return sum;
}

std::optional<Shadowed> Speculation::value_of(const x86::Instruction& instruction,
                                              const x86::Operand& operand) {
  if (operand.is_immediate()) return Shadowed{static_cast<std::uint64_t>(operand.value)};
  if (operand.has_address()) {
    const Shadowed address = address_in(instruction, operand);
    if (!operand.is_memory()) return address;
    return address.undefined != 0 ? std::nullopt : load(address.value, operand.size);
  }
  if (!operand.reg.is_gpr()) return kUnknownValue;
  const int shift = operand.is(x86::RegisterClass::kHighByte) ? 8 : 0;
  const Shadowed whole = gpr[operand.reg.index];
  return Shadowed{whole.value >> shift, whole.undefined >> shift}.masked(size_mask(operand.size));
}

// Nothing if undefined flags decide it.
std::optional<bool> Speculation::holds(const x86::Instruction& instruction) const {
  const bool now = x86::condition_holds(instruction.condition, flags.value);
  const std::uint64_t free = flags.undefined & instruction.flags_read;
  for (std::uint64_t flipped = free; flipped != 0; flipped = (flipped - 1) & free) {
    if (x86::condition_holds(instruction.condition, flags.value ^ flipped) != now) return std::nullopt;
  }
  return now;
}

void Speculation::assign(const x86::Operand& to, Shadowed value) {
  if (!to.written || !to.is_register() || !to.reg.is_gpr()) return;
  const int shift = to.is(x86::RegisterClass::kHighByte) ? 8 : 0;
  const std::uint64_t bits = size_mask(to.size) << shift;
  const Shadowed kept = gpr[to.reg.index].masked(to.size >= 4 ? 0 : ~bits);
  gpr[to.reg.index] = {kept.value | (value.value << shift & bits),
                       kept.undefined | (value.undefined << shift & bits)};
  written_gprs |= 1U << to.reg.index;
}

void Speculation::assign_flags(const x86::Instruction& instruction, Shadowed value) {
  const std::uint64_t written =
      instruction.flags_touched & (instruction.flags_written | ~instruction.flags_read);
  flags = {(flags.value & ~written) | (value.value & written),
           (flags.undefined & ~written) | (value.undefined & written)};
  if (written != 0) written_others |= slot_bit(kFlagsSlot);
}

void Speculation::forget_outputs(const x86::Instruction& instruction) {
  for (const x86::Operand& operand : instruction.operands()) {
    assign(operand, kUnknownValue);
    if (operand.is_register() && operand.written && !operand.reg.is_gpr())
      written_others |= slot_bit(slot_of(operand.reg));
  }
  written_others |= register_use(instruction).outputs >> kVectorSlots << kVectorSlots;
  assign_flags(instruction, kUnknownValue);
}

// pop, leave and ret: compilers give each side of a branch an epilogue of its own.
bool Speculation::leave_frame(const x86::Instruction& instruction) {
  const bool is_leave = instruction.mnemonic == ZYDIS_MNEMONIC_LEAVE;
  const Shadowed slot = gpr[is_leave ? x86::kRbp : x86::kRsp];
  const auto popped =
      slot.undefined == 0 && instruction.operand_size == 8 ? load(slot.value, 8) : std::nullopt;
  if (!popped) return false;
  gpr[x86::kRsp] = {slot.value + 8};
  if (instruction.flow == x86::Flow::kReturn) {
    pc = popped->value;
    ++returns;
    return popped->undefined == 0;
  }
  if (!is_leave && !instruction.operand[0].is(x86::RegisterClass::kGpr)) return false;
  // What is restored is the same on every path, defined or not.
  const int index = is_leave ? int{x86::kRbp} : instruction.operand[0].reg.index;
  gpr[index] = *popped;
  written_gprs &= ~(1U << index);
  return true;
}

bool Speculation::compute(const x86::Instruction& instruction) {
  const std::uint64_t inputs = register_use(instruction).inputs;
  std::array<Shadowed, x86::Instruction::kMaxOperands> in{};
  for (int index = 0; index < instruction.operand_count; ++index) {
    const x86::Operand& operand = instruction.operand[index];
    const auto value = value_of(instruction, operand);
    if (!value) return false;
    // A register that is cleared with itself is no input.
    const bool is_input = operand.is_register() && (inputs & slot_bit(slot_of(operand.reg))) != 0;
    in[index] = !operand.is_register() || is_input || operand.is(x86::kRsp) ? *value : Shadowed{};
    const bool is_source = operand.is_memory() || (is_input && !operand.is(x86::kRsp) && !operand.written);
    consulted_defined_data |= is_source && value->undefined != size_mask(operand.size);
  }
  const x86::Operand& to = instruction.operand[0];
  const int size = to.size;
  const Shadowed a = in[0], b = in[1].masked(size_mask(size));
  const auto logic = [&](std::uint8_t table) {
    const Shadowed result{table == (kInputA & kInputB)   ? a.value & b.value
                          : table == (kInputA | kInputB) ? a.value | b.value
                                                         : a.value ^ b.value,
                          bitwise(table, a, b).undefined};
    assign_flags(instruction, flags_of(result, size));
    assign(to, result);
  };
  const int count = static_cast<int>(b.value & (size == 8 ? 63 : 31));

  switch (instruction.mnemonic) {
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_MOVZX:
    case ZYDIS_MNEMONIC_LEA: assign(to, b); return !to.is(x86::RegisterClass::kOther);
    case ZYDIS_MNEMONIC_MOVSX:
    case ZYDIS_MNEMONIC_MOVSXD:
      assign(to, with_sign_extended(in[1], instruction.operand[1].size));
      return true;
    case ZYDIS_MNEMONIC_NOT: assign(to, a.inverted()); return true;
    case ZYDIS_MNEMONIC_AND:
    case ZYDIS_MNEMONIC_TEST: logic(kInputA & kInputB); return true;
    case ZYDIS_MNEMONIC_OR: logic(kInputA | kInputB); return true;
    case ZYDIS_MNEMONIC_XOR: logic(kInputA ^ kInputB); return true;
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_INC:
    case ZYDIS_MNEMONIC_SUB:
    case ZYDIS_MNEMONIC_CMP:
    case ZYDIS_MNEMONIC_DEC: {
      const bool subtracts =
          instruction.mnemonic != ZYDIS_MNEMONIC_ADD && instruction.mnemonic != ZYDIS_MNEMONIC_INC;
      const Shadowed amount = instruction.operand_count == 1 ? Shadowed{1} : b;
      assign_flags(instruction, flags_of_sum(a, amount, subtracts, size));
      assign(to, subtracts ? subtract(a, amount) : add(a, amount));
      return true;
    }
    case ZYDIS_MNEMONIC_SHL:
    case ZYDIS_MNEMONIC_SHR:
    case ZYDIS_MNEMONIC_SAR: {
      if (b.undefined != 0 || count == 0) break;
      const Shadowed result = shifted(instruction.mnemonic, a, count, size);
      Shadowed result_bits = flags_of(result, size);
      result_bits.undefined |= x86::kCarry | x86::kOverflow;
      assign_flags(instruction, result_bits);
      assign(to, result);
      return true;
    }
    case ZYDIS_MNEMONIC_BT:
      if (b.undefined != 0 || size < 4) break;
      assign_flags(instruction,
                   {a.value >> count & 1, (a.undefined >> count & 1) | ~std::uint64_t{x86::kCarry}});
      return true;
    default: break;
  }
  const bool selects =
      instruction.category == ZYDIS_CATEGORY_SETCC || instruction.category == ZYDIS_CATEGORY_CMOV;
  if (const auto chosen = selects ? holds(instruction) : std::nullopt) {
    assign(to, instruction.category == ZYDIS_CATEGORY_SETCC ? Shadowed{*chosen ? 1U : 0U} : *chosen ? b : a);
  } else if (instruction.category == ZYDIS_CATEGORY_SETCC) {
    assign(to, {0, 1});
  } else {
    forget_outputs(instruction);
  }
  return true;
}

Speculation::Outcome Speculation::step(const x86::Instruction& instruction) {
  if (instruction.flow == x86::Flow::kBranch) {
    const auto taken = holds(instruction);
    if (!taken) return Outcome::kForks;
    consulted_defined_data = true;
    pc = *taken ? instruction.target() : instruction.next();
    return Outcome::kDone;
  }
  pc = instruction.flow == x86::Flow::kJump ? instruction.target() : instruction.next();
  const bool pops = instruction.flow == x86::Flow::kReturn || instruction.mnemonic == ZYDIS_MNEMONIC_POP ||
                    instruction.mnemonic == ZYDIS_MNEMONIC_LEAVE;
  const bool done =
      pops ? leave_frame(instruction)
           : instruction.flow == x86::Flow::kJump ||
                 (instruction.flow == x86::Flow::kNext && is_pure(instruction) && compute(instruction));
  return done ? Outcome::kDone : Outcome::kBlocked;
}

}  // namespace mylna::memcheck
