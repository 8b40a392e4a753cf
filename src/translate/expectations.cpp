#include "translate/expectations.h"

#include <sys/mman.h>

#include <algorithm>

#include "guest/memory.h"

namespace mylna::translate {

using x86::Flow;
using x86::Instruction;

std::optional<Expectation> Expectations::for_indirect(const CodeWindow& window,
                                                      const Instruction& branch) const {
  constexpr int kMaxSurprises = 2;  // lazy binding is one
  const x86::Operand& slot = branch.operand[0];
  // The comparison changes the flags, which the ABI allows.
  if (!window.trusted || !slot.rip_relative || !slot.is_absolute() || !x86::is_low(slot.value))
    return std::nullopt;
  if (const auto known = surprises_.find(branch.pc);
      known != surprises_.end() && known->second >= kMaxSurprises)
    return std::nullopt;
  const auto target = guest::read<Address>(slot.value);
  if (!target || *target == 0 || !x86::is_low(*target)) return std::nullopt;
  return Expectation{static_cast<Address>(slot.value), *target};
}

std::optional<Expectation> Expectations::past_stub(const CodeWindow& window, const Instruction& branch) {
  constexpr std::uint8_t kPushImmediate = 0x68;
  Instruction jump;
  if (!window.trusted || !decoder_.decode(window.from(branch.target()), branch.target(), jump))
    return std::nullopt;
  if (jump.mnemonic == ZYDIS_MNEMONIC_ENDBR64 &&
      !decoder_.decode(window.from(jump.next()), jump.next(), jump))
    return std::nullopt;
  if (jump.flow != Flow::kIndirectJump) return std::nullopt;
  const Address end = jump.next();
  jump.pc = branch.pc;
  const auto expectation = for_indirect(window, jump);
  if (!expectation) return std::nullopt;
  // A pointer of the program's own is for a tool to check.
  const bool binds_lazily = !window.from(end).empty() && window.from(end).front() == kPushImmediate;
  if (!binds_lazily) {
    const auto mapping = space_.find(expectation->slot);
    if (!mapping || mapping->allows(PROT_WRITE)) return std::nullopt;
  }
  // The text may have been split or joined since an earlier branch passed the stub.
  Range& callers = passed_stubs_.try_emplace(end - 1, window.range).first->second;
  callers = {std::min(callers.start, window.range.start), std::max(callers.end, window.range.end)};
  return expectation;
}

void Expectations::forget_stubs(Range range, std::vector<Range>& outdated) {
  constexpr Address kLongestStub = 11;
  auto stub = passed_stubs_.lower_bound(range.start);
  while (stub != passed_stubs_.end() && stub->first < range.end + kLongestStub - 1) {
    if (outdated.empty() || outdated.back() != stub->second) outdated.push_back(stub->second);
    stub = passed_stubs_.erase(stub);
  }
}

}  // namespace mylna::translate
