#include "counts.h"

#include <fmt/core.h>

#include "request.h"

namespace mylna::fuzzer {

void Counts::run_counted(const Form& form, const State& input, const State& output) {
  const auto is_branch = [](const Decoded& part) {
    return part.raw.meta.branch_type != ZYDIS_BRANCH_TYPE_NONE;
  };
  // A branch skips `not r15`, which shows only if nothing else changes that.
  const bool branches = std::any_of(form.parts.begin(), form.parts.end(), is_branch);
  const bool compares_strings = form.need == Form::Need::kCount && form.parts[0].is_named({"cmps", "scas"});
  if ((branches && form.parts.size() > 1) || compares_strings) return;
  const bool skips = branches && input.registers.gpr[15] == output.registers.gpr[15];
  const std::uint64_t end = output.registers.signal != 0
                                ? output.registers.fault_pc
                                : form.routine.entry + form.code.size() - sizeof(void*);
  constexpr auto kRepeats = ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE;
  Decoded next;
  for (std::uint64_t address = form.routine.entry; address < end; address += next.raw.length) {
    const auto rest = std::span(form.code).subspan(address - form.routine.entry);
    std::copy_n(rest.begin(), std::min(rest.size(), next.bytes.size()), next.bytes.begin());
    next.decode();
    if (skips && next.raw.mnemonic == ZYDIS_MNEMONIC_NOT) continue;
    by_address_[address] += 1 + ((next.raw.attributes & kRepeats) != 0 ? input.registers.gpr[kRcx] : 0);
  }
  State state = input;
  request(kToggleCollect);
  run(form.routine, state);
  request(kToggleCollect);
}

void Counts::print() const {
  for (const auto& [address, count] : by_address_) fmt::print("count {} {}\n", address, count);
}

}  // namespace mylna::fuzzer
