#include "translate/liveness.h"

#include <algorithm>
#include <vector>

#include "translate/changing_code.h"

namespace mylna::translate {

using x86::Flow;

constexpr int kLookahead = 40;  // instructions

namespace {

// The flags that the address arithmetic of a switch leaves mean nothing to its cases.
bool ends_with_switch(std::span<const x86::Instruction> block) {
  const x86::Instruction& jump = block.back();
  if (block.size() < 3 || jump.flow != Flow::kIndirectJump || !jump.operand[0].is_register()) return false;
  const x86::Instruction &load = block[block.size() - 3], &sum = block[block.size() - 2];
  return load.mnemonic == ZYDIS_MNEMONIC_MOVSXD && sum.mnemonic == ZYDIS_MNEMONIC_ADD &&
         sum.writes(x86::Gpr(jump.operand[0].reg.index));
}

}  // namespace

bool passes_flags_on(std::span<const x86::Instruction> block) {
  const auto last = std::find_if(block.rbegin(), block.rend(),
                                 [](const x86::Instruction& each) { return each.flags_touched != 0; });
  return last != block.rend() && last->flags_written != 0 && last->flags_read == 0 &&
         last->flow == Flow::kNext && last->category != ZYDIS_CATEGORY_POP &&
         std::ranges::none_of(last->operands(), [](const x86::Operand& each) { return each.written; });
}

x86::Instruction FlagLiveness::instruction_at(const CodeWindow& window, Address pc) const {
  x86::Instruction instruction;
  if (!decoder_.decode(window.from(pc), pc, instruction)) instruction.flow = Flow::kUnsupported;
  return instruction;
}

bool FlagLiveness::live_at_return(const CodeWindow& window, Address pc) const {
  return !window.trusted || all_returns_ || returns_.contains(pc);
}

bool FlagLiveness::scan(const CodeWindow& window, Address pc, std::uint16_t flags, Address return_to,
                        int forks) const {
  if (!window.trusted) return true;
  for (int step = 0; step < kLookahead; ++step) {
    if (!window.range.contains(pc)) return true;
    const x86::Instruction next = instruction_at(window, pc);
    if ((next.flags_read & flags) != 0) return true;
    flags &= ~next.flags_written;
    if (flags == 0) return false;
    switch (next.flow) {
      case Flow::kBranch:
      case Flow::kCountBranch:
        if (forks == 0 || scan(window, next.target(), flags, return_to, --forks)) return true;
        [[fallthrough]];
      case Flow::kNext:
      case Flow::kSyscall: pc += next.length; break;
      case Flow::kCall: return_to = pc + next.length; [[fallthrough]];
      case Flow::kJump: pc = next.target(); break;
      case Flow::kReturn:
        if (return_to == 0) return live_at_return(window, pc);
        pc = std::exchange(return_to, 0);
        break;
      case Flow::kIndirectCall: return false;
      case Flow::kIndirectJump: return !next.operand[0].rip_relative;
      default: return true;
    }
  }
  return true;
}

bool FlagLiveness::live_in_block(const CodeWindow& window, std::span<const x86::Instruction> block,
                                 std::size_t first) const {
  std::uint16_t flags = x86::kArithmeticFlags;
  for (const x86::Instruction& next : block.subspan(first)) {
    if ((next.flags_read & flags) != 0) return true;
    flags &= ~next.flags_written;
    if (flags == 0) return false;
    if (window.changeable && stores(next)) return true;  // it may change what follows
    if (next.is_conditional_branch() && scan(window, next.target(), flags, 0, 2)) return true;
    if ((next.flow == Flow::kReturn || next.is_indirect_branch()) && passes_flags_on(block)) return true;
    if (next.flow == Flow::kReturn) return live_at_return(window, next.pc);
    if (next.flow == Flow::kIndirectJump && window.trusted && ends_with_switch(block)) return false;
    if (!next.falls_through()) return scan(window, next.pc, flags, 0, 2);
  }
  return scan(window, block.back().next(), flags, 0, 2);
}

bool FlagLiveness::read_at(const CodeWindow& window, Address pc) const {
  std::uint16_t flags = x86::kArithmeticFlags;
  for (int step = 0; step < kLookahead && flags != 0 && window.range.contains(pc); ++step) {
    const x86::Instruction next = instruction_at(window, pc);
    if ((next.flags_read & flags) != 0) return true;
    if (next.flow != Flow::kNext && next.flow != Flow::kJump)
      return next.flow == Flow::kReturn && returns_.contains(pc);
    flags &= ~next.flags_written;
    pc = next.flow == Flow::kJump ? next.target() : next.next();
  }
  return false;
}

void FlagLiveness::forget(Range text) {
  callees_.erase(callees_.lower_bound(text.start), callees_.lower_bound(text.end));
}

Range FlagLiveness::keep_across_return(const CodeWindow& window, Address callee) {
  constexpr std::size_t kLargestFunction = 20000;
  if (!window.trusted || !callees_.insert(callee).second) return {};
  std::set<Address> seen;
  bool returns = false;
  for (std::vector<Address> pending{callee}; !pending.empty() && seen.size() < kLargestFunction;) {
    const Address pc = pending.back();
    pending.pop_back();
    if (!window.range.contains(pc) || !seen.insert(pc).second) continue;
    const x86::Instruction next = instruction_at(window, pc);
    if (next.flow == Flow::kReturn) {
      returns_.insert(pc);
      returns = true;
      continue;
    }
    if (next.flow == Flow::kBranch || next.flow == Flow::kCountBranch || next.flow == Flow::kJump)
      pending.push_back(next.target());
    const bool ends = next.flow == Flow::kJump || next.flow == Flow::kIndirectJump ||
                      next.flow == Flow::kTrap || next.flow == Flow::kUnsupported;
    if (!ends) pending.push_back(pc + next.length);
  }
  return returns ? Range{*seen.begin(), *seen.rbegin() + 1} : Range{};
}

}  // namespace mylna::translate
