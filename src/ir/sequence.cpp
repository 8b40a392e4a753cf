#include "ir/sequence.h"

#include <bit>

#include "guest/layout.h"
#include "ir/region.h"

namespace mylna::ir {
namespace {

unsigned guest_registers_in(const Value& value) {
  return (value.base < x86::kGprCount ? 1U << value.base : 0) |
         (value.index < x86::kGprCount ? 1U << value.index : 0);
}

bool takes_constant(Opcode opcode, x86::Condition condition, const Value& first, std::uint64_t bits) {
  if (first.size < 8 || x86::fits_int32(static_cast<std::int64_t>(bits))) return true;
  switch (opcode) {
    case Opcode::kMove: return first.is_register();
    case Opcode::kOr: return first.is_register() && std::has_single_bit(bits);
    case Opcode::kAnd: return first.is_register() && std::has_single_bit(~bits);
    case Opcode::kTest: return first.is_memory() && condition == x86::Condition::kNotEqual;
    default: return false;
  }
}

}  // namespace

void Sequence::append(const Operation& operation) {
  std::vector<Operation>& all = region_.operations_;
  const auto index = static_cast<std::uint32_t>(all.size());
  all.push_back(operation);
  (list_->empty() ? list_->first : all[list_->last].next) = index;
  list_->last = index;
  code_.guest_registers |= guest_registers_in(operation.first) | guest_registers_in(operation.second);
}

void Sequence::append_binary(Opcode opcode, Value first, Value second, x86::Condition condition,
                             Label label) {
  constexpr Range kRuntimeAddresses{guest::kCodeCache, 128 * kTiB};
  if (opcode == Opcode::kMove && second.is_constant() &&
      kRuntimeAddresses.contains(static_cast<Address>(second.number)))
    region_.is_storable_ = false;
  if (second.is_constant() ? !takes_constant(opcode, condition, first, second.number)
                           : first.is_memory() && second.is_memory()) {
    if (!spare_.is_register()) spare_ = temporary();
    move(spare_, second);
    second = spare_;
  }
  append({.opcode = opcode, .condition = condition, .label = label, .first = first, .second = second});
}

void Sequence::append_call(const tool::NamedHelper& helper, const void* data) {
  code_.calls = true;
  region_.is_storable_ &= data == nullptr || region_.records_.holds(data);
  append({.opcode = Opcode::kCall, .first = mylna::address_of(&helper), .second = mylna::address_of(data)});
}

void Sequence::note(const void* data) {
  region_.is_storable_ = false;
  append({.opcode = Opcode::kNote, .first = mylna::address_of(data)});
}

Value Sequence::temporary() {
  require(temporaries_ < kMaxTemporaries, "a tool's sequence has too many temporaries");
  return register_value(kFirstTemporary + temporaries_++);
}

Label Sequence::add_target(const Target& target) {
  require(region_.targets_.size() < UINT16_MAX, "a region has too many labels");
  region_.targets_.push_back(target);
  return Label(region_.targets_.size() - 1);
}

Label Sequence::label() { return add_target({}); }

Label Sequence::exit(Address pc, tool::Version version) {
  return add_target({.kind = Target::Kind::kExit, .version = version, .pc = pc});
}

Value Sequence::memory_of(const x86::Access& access) {
  const x86::Operand& operand = access.operand;
  Value memory = slot(Space::kFlat, operand.value, std::min(access.size(), 8));
  if (operand.reg) memory.base = operand.reg.index;
  if (operand.index.is_gpr()) memory = memory.indexed(register_value(operand.index.index), operand.scale);
  const bool has_registers = guest_registers_in(memory) != 0;
  const bool is_direct = x86::fits_int32(operand.value - guest::kSegmentBias) &&
                         x86::fits_int32(operand.value + access.size()) &&
                         !(access.address32 && has_registers);
  if (is_direct && operand.segment == x86::Segment::kFlat) return memory;

  const Value address = temporary();
  const Value segment = operand.segment == x86::Segment::kFs ? MYLNA_CONTEXT_FIELD(regs.fs_base)
                                                             : MYLNA_CONTEXT_FIELD(regs.gs_base);
  if (is_direct && memory.index == kNoRegister) {
    move(address, segment);
    if (has_registers) return memory.indexed(address);
    memory.base = address.base;
    return memory;
  }
  if (has_registers) {
    memory.number = static_cast<std::int32_t>(memory.number);
    load_address(address.part(access.address32 ? 4 : 8), memory);
  } else {
    move(address, operand.value);
  }
  if (operand.segment != x86::Segment::kFlat) add(address, segment);
  return memory_at(address, 0, memory.size);
}

Value Sequence::address_of(const x86::Access& access) {
  const int before = temporaries_;
  const Value memory = memory_of(access);
  const Value address = temporaries_ == before ? temporary() : register_value(kFirstTemporary + before);
  load_address(address, memory);
  return address;
}

Value Sequence::branch_target(const x86::Instruction& branch, Value scratch) {
  const x86::Operand& operand = branch.operand[0];
  Value target = register_value(operand.reg.index);
  if (operand.is_memory() || operand.is(x86::kR10) || operand.is(x86::kR11)) {
    move(scratch, operand.is_memory() ? memory_of(x86::access_of(branch, operand)) : target);
    target = scratch;
  }
  append({.opcode = Opcode::kLatchTarget, .first = target});
  return target;
}

}  // namespace mylna::ir
