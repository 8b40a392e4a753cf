#include "tools/memcheck/runtimes/scan_loops.h"

#include <algorithm>
#include <vector>

#include "guest/fetch.h"
#include "guest/memory.h"
#include "tools/memcheck/checker.h"

namespace mylna::memcheck {
namespace {

// Of the instructions that each search decodes.
constexpr std::size_t kScanSearchLength = 64;

bool is_word_load(const x86::Instruction& instruction) {
  const x86::Operand& from = instruction.operand[1];
  return instruction.mnemonic == ZYDIS_MNEMONIC_MOV && from.is_memory() && from.size == sizeof(Address) &&
         from.reg && from.segment == x86::Segment::kFlat && !from.is_based_on(x86::kRsp);
}

// The general registers that hold a loaded word, or something computed from it.
struct WordHolders {
  std::uint32_t bits;

  bool has(x86::Register reg) const { return reg.is_gpr() && (bits >> reg.index & 1) != 0; }
  bool feed(const x86::Instruction& instruction) const {
    const auto operands = instruction.operands();
    return std::any_of(operands.begin(), operands.end(), [this](const x86::Operand& each) {
      return each.kind == x86::Operand::Kind::kAddress ? has(each.reg) || has(each.index)
                                                       : each.is_register() && each.read && has(each.reg);
    });
  }
  void follow(const x86::Instruction& instruction) {
    const std::uint32_t fed = feed(instruction) ? 1 : 0;
    for (const x86::Operand& each : instruction.operands()) {
      if (each.is_register() && each.written && each.reg.is_gpr())
        bits = (bits & ~(1U << each.reg.index)) | fed << each.reg.index;
    }
  }
};

bool tests_alignment(const x86::Instruction& instruction) {
  const x86::Operand& mask = instruction.operand[1];
  return (instruction.mnemonic == ZYDIS_MNEMONIC_TEST || instruction.mnemonic == ZYDIS_MNEMONIC_AND) &&
         mask.is_immediate() && (mask.value == 3 || mask.value == 7 || mask.value == 15);
}

// Whether the first question about the word, bar whether it is null, is if it is aligned or lies beyond an
// address; or whether it goes to a visitor.
bool is_tested_as_pointer(const x86::Instruction& load) {
  constexpr std::uint32_t kArguments = 1U << x86::kRdi | 1U << x86::kRsi | 1U << x86::kRdx;
  WordHolders holders{1U << load.operand[0].reg.index};
  std::optional<x86::Instruction> test;  // what set the flags, if the word had a part in it
  x86::Instruction next;
  Address pc = load.next();
  for (std::size_t count = 0; count < kScanSearchLength && holders.bits != 0; ++count) {
    if (!guest::fetch(checker().process.space, pc, next)) return false;
    pc = next.next();
    if (test && (next.flags_read & x86::kArithmeticFlags) != 0) {
      const bool with_constant = test->operand[1].is_immediate();
      if (tests_alignment(*test) || ((next.flags_read & x86::kCarry) != 0 && !with_constant)) return true;
      const bool with_null = test->mnemonic == ZYDIS_MNEMONIC_TEST && !with_constant;
      if (!with_null || next.flags_read != x86::kZero) return false;
      if (next.flow == x86::Flow::kBranch && next.condition == x86::Condition::kNotEqual) pc = next.target();
    }
    if (next.flow == x86::Flow::kIndirectCall)
      return !next.operand[0].rip_relative && (holders.bits & kArguments) != 0;
    if (next.flow == x86::Flow::kCall || next.flow == x86::Flow::kJump) {
      pc = next.target();
    } else if (!next.falls_through()) {
      return false;
    }
    if (next.flags_written != 0) test = holders.feed(next) ? std::optional(next) : std::nullopt;
    holders.follow(next);
  }
  return false;
}

// How much an instruction that writes the register adds to it; 0 if it does something else.
std::int64_t step_of(const x86::Instruction& instruction, x86::Gpr cursor) {
  const x86::Operand& source = instruction.operand[1];
  switch (instruction.mnemonic) {
    case ZYDIS_MNEMONIC_INC: return 1;
    case ZYDIS_MNEMONIC_DEC: return -1;
    case ZYDIS_MNEMONIC_ADD: return source.is_immediate() ? source.value : 0;
    case ZYDIS_MNEMONIC_SUB: return source.is_immediate() ? -source.value : 0;
    case ZYDIS_MNEMONIC_LEA: return source.is_based_on(cursor) ? source.value : 0;
    default: return 0;
  }
}

// The shortest way from the load back to itself on which the cursor moves by one word.
std::optional<ScanLoop> find_way_back(const x86::Instruction& load, x86::Gpr cursor, int scale) {
  struct Way {
    Address pc;
    bool has_stepped;
    std::optional<x86::Operand> limit;
  };
  std::vector<Way> ways{{load.next(), false, std::nullopt}};
  x86::Instruction next;
  for (std::size_t index = 0; index < std::min(ways.size(), kScanSearchLength); ++index) {
    Way way = ways[index];
    if (way.pc == load.pc && way.has_stepped) return ScanLoop{cursor, way.limit};
    if (way.pc == load.pc || !guest::fetch(checker().process.space, way.pc, next)) continue;
    if (next.writes(cursor)) {
      if (way.has_stepped || std::abs(step_of(next, cursor) * scale) != sizeof(Address)) continue;
      way.has_stepped = true;
    }
    if (next.mnemonic == ZYDIS_MNEMONIC_CMP && (next.operand[0].is(cursor) || next.operand[1].is(cursor)))
      way.limit = next.operand[next.operand[0].is(cursor) ? 1 : 0];
    const auto go_on_at = [&](Address pc) {
      const auto is_same = [&](const Way& old) { return old.pc == pc && old.has_stepped == way.has_stepped; };
      if (std::none_of(ways.begin(), ways.end(), is_same)) ways.push_back({pc, way.has_stepped, way.limit});
    };
    if (next.falls_through() || next.is_call()) go_on_at(next.next());
    if (next.flow == x86::Flow::kBranch || next.flow == x86::Flow::kJump) go_on_at(next.target());
  }
  return std::nullopt;
}

}  // namespace

Range ScanLoop::remainder(const guest::Thread& thread, const x86::Instruction& load, Address address) const {
  if (!limit || limit->is_immediate() || limit->size != sizeof(Address)) return {};
  const auto last = limit->is_memory() ? guest::read<Address>(thread.address_of(load, *limit))
                                       : thread.regs.gpr[limit->reg.index];
  if (!last) return {};
  const x86::Operand& from = load.operand[1];
  const Address end = address + (*last - thread.regs.gpr[cursor]) * (from.index.is(cursor) ? from.scale : 1);
  return {std::min(address, end), std::max(address, end)};
}

std::optional<ScanLoop> scan_loop_of(const x86::Instruction& load) {
  if (!is_word_load(load) || !is_tested_as_pointer(load)) return std::nullopt;
  const x86::Operand& from = load.operand[1];
  for (const auto& [reg, scale] : {std::pair<x86::Register, int>{from.index, from.scale}, {from.reg, 1}}) {
    if (!reg || load.writes(x86::Gpr(reg.index))) continue;
    if (const auto loop = find_way_back(load, x86::Gpr(reg.index), scale)) return loop;
  }
  return std::nullopt;
}

}  // namespace mylna::memcheck
