#include "tools/memcheck/rules/register_liveness.h"

#include <algorithm>
#include <vector>

#include "guest/memory.h"
#include "tools/memcheck/instrument/register_use.h"
#include "tools/memcheck/rules/speculation.h"
#include "tools/memcheck/shadow/register_shadow.h"

namespace mylna::memcheck {

namespace {

constexpr unsigned gpr_bits(std::initializer_list<x86::Gpr> registers) {
  unsigned bits = 0;
  for (const x86::Gpr each : registers) bits |= 1U << each;
  return bits;
}

constexpr unsigned kCalleeSaved =
    gpr_bits({x86::kRbx, x86::kRbp, x86::kR12, x86::kR13, x86::kR14, x86::kR15});
constexpr unsigned kArgumentGprs =
    gpr_bits({x86::kRdi, x86::kRsi, x86::kRdx, x86::kRcx, x86::kR8, x86::kR9, x86::kRax});
constexpr unsigned kResultGprs = gpr_bits({x86::kRax, x86::kRdx});
constexpr std::uint64_t kArgumentVectors = 0xFFULL << kVectorSlots, kResultVectors = 3ULL << kVectorSlots;

RegisterSet only(const RegisterSet& registers, unsigned gprs, std::uint64_t others) {
  RegisterSet kept{.others = registers.others & others};
  for (int index = 0; index < x86::kGprCount; ++index)
    kept.gpr_bytes[index] = (gprs >> index & 1) != 0 ? registers.gpr_bytes[index] : 0;
  return kept;
}

std::uint8_t bytes_of(const x86::Operand& operand) {
  return operand.is(x86::RegisterClass::kHighByte) ? 2 : low_bits(std::min<int>(operand.size, 8));
}

// Returns whether it reads one of the registers, and takes out those that it overwrites.
bool pass_instruction(const x86::Instruction& instruction, RegisterSet& registers) {
  const RegisterUse use = register_use(instruction);
  if ((instruction.flags_read & registers.flags) != 0 || (use.inputs & registers.others) != 0) return true;
  for (int index = 0; index < x86::kGprCount; ++index) {
    if ((use.addresses >> index & 1) != 0 && registers.gpr_bytes[index] != 0) return true;
  }
  for (const x86::Operand& operand : instruction.operands()) {
    if (operand.is_register() && operand.reg.is_gpr() && (operand.read || operand.conditional) &&
        (use.inputs >> operand.reg.index & 1) != 0 &&
        (registers.gpr_bytes[operand.reg.index] & bytes_of(operand)) != 0)
      return true;
  }
  for (const x86::Operand& operand : instruction.operands()) {
    if (operand.is_register() && operand.reg.is_gpr() && operand.written && !operand.conditional)
      registers.gpr_bytes[operand.reg.index] &= operand.size >= 4 ? 0 : ~bytes_of(operand);
  }
  registers.others &= ~use.outputs;
  registers.flags &= ~instruction.flags_written;
  return false;
}

// Of a direct branch, or of one through a fixed slot.
std::optional<Address> known_target(const x86::Instruction& branch) {
  if (!branch.is_indirect_branch()) return branch.target();
  const x86::Operand& slot = branch.operand[0];
  return slot.is_memory() && slot.is_absolute() ? guest::read<Address>(slot.value) : std::nullopt;
}

class LivenessSearch {
 public:
  bool finds_read(const RegisterSet& registers, Address pc, std::span<const guest::Frame> callers) {
    constexpr std::size_t kMaxInstructions = 256;
    add({pc, registers, callers});
    for (std::size_t next = 0; next < places_.size(); ++next) {
      if (next == kMaxInstructions)
        return !std::all_of(places_.begin() + next, places_.end(),
                            [](const Place& each) { return each.presumed_dead; });
      if (visit(places_[next])) return true;
    }
    return false;
  }

 private:
  struct Place {
    Address pc;
    RegisterSet registers;
    std::span<const guest::Frame> callers;
    // Beyond a call or a return, a scratch register that matters is read soon.
    bool presumed_dead = false;
  };

  void add(const Place& place) {
    const auto is_same = [&](const Place& each) {
      return each.pc == place.pc && each.registers == place.registers;
    };
    if (!place.registers.empty() && std::ranges::none_of(places_, is_same)) places_.push_back(place);
  }

  bool visit_call(const Place& place, const x86::Instruction& call) {
    add({call.next(), only(place.registers, kCalleeSaved, 0), place.callers, place.presumed_dead});
    const RegisterSet arguments = only(place.registers, kArgumentGprs, kArgumentVectors);
    const auto callee = known_target(call);
    if (!callee) return !arguments.empty() && !place.presumed_dead;
    add({*callee, arguments, {}, true});
    // A compiler that knows the callee keeps values in the scratch registers that it spares.
    if (!place.presumed_dead && call.flow == x86::Flow::kCall)
      add({call.next(), only(place.registers, ~(kCalleeSaved | kResultGprs), ~kResultVectors), place.callers,
           true});
    return false;
  }

  bool visit(Place place) {
    x86::Instruction instruction;
    if (!decode_ahead(place.pc, instruction) || pass_instruction(instruction, place.registers)) return true;
    const auto go_to = [&](Address pc) { add({pc, place.registers, place.callers, place.presumed_dead}); };
    switch (instruction.flow) {
      case x86::Flow::kBranch:
      case x86::Flow::kCountBranch: go_to(instruction.target()); [[fallthrough]];
      case x86::Flow::kNext: go_to(instruction.next()); return false;
      case x86::Flow::kCall:
      case x86::Flow::kIndirectCall: return visit_call(place, instruction);
      case x86::Flow::kTrap: return false;
      case x86::Flow::kReturn:
        if (!place.callers.empty()) {
          add({place.callers.back().return_address, only(place.registers, kResultGprs, kResultVectors),
               place.callers.first(place.callers.size() - 1), true});
        }
        return false;
      case x86::Flow::kJump:
      case x86::Flow::kIndirectJump:
        if (const auto target = known_target(instruction)) {
          go_to(*target);
          return false;
        }
        [[fallthrough]];
      default: return !place.registers.empty() && !place.presumed_dead;
    }
  }

  std::vector<Place> places_;
};

}  // namespace

bool may_be_read(const RegisterSet& registers, Address pc, std::span<const guest::Frame> callers) {
  return LivenessSearch().finds_read(registers, pc, callers);
}

}  // namespace mylna::memcheck
