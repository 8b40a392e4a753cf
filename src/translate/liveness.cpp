#include "translate/liveness.h"

#include <algorithm>
#include <vector>

namespace mylna::translate {

using x86::Flow;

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
  constexpr int kLookahead = 40;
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
    if (next.is_conditional_branch() && scan(window, next.target(), flags, 0, 2)) return true;
    if (next.flow == Flow::kReturn) return live_at_return(window, next.pc);
    if (!next.falls_through()) return scan(window, next.pc, flags, 0, 2);
  }
  return scan(window, block.back().next(), flags, 0, 2);
}

bool FlagLiveness::read_at(const CodeWindow& window, Address pc) const {
  for (std::uint16_t flags = x86::kArithmeticFlags; flags != 0 && window.range.contains(pc);) {
    const x86::Instruction next = instruction_at(window, pc);
    if ((next.flags_read & flags) != 0) return true;
    if (next.flow != Flow::kNext) return next.flow == Flow::kReturn && returns_.contains(pc);
    flags &= ~next.flags_written;
    pc += next.length;
  }
  return false;
}

Range FlagLiveness::keep_across_return(const CodeWindow& window, Address callee) {
  constexpr std::size_t kLargestFunction = 20000;
  std::set<Address> seen;
  bool news = false;
  for (std::vector<Address> pending{callee}; !pending.empty() && seen.size() < kLargestFunction;) {
    const Address pc = pending.back();
    pending.pop_back();
    if (!window.range.contains(pc) || !seen.insert(pc).second) continue;
    const x86::Instruction next = instruction_at(window, pc);
    if (next.flow == Flow::kReturn) {
      news |= returns_.insert(pc).second;
      continue;
    }
    if (next.flow == Flow::kBranch || next.flow == Flow::kCountBranch || next.flow == Flow::kJump)
      pending.push_back(next.target());
    const bool ends = next.flow == Flow::kJump || next.flow == Flow::kIndirectJump ||
                      next.flow == Flow::kTrap || next.flow == Flow::kUnsupported;
    if (!ends) pending.push_back(pc + next.length);
  }
  return news ? Range{*seen.begin(), *seen.rbegin() + 1} : Range{};
}

}  // namespace mylna::translate
