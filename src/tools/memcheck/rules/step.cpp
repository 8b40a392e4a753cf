// The registers and the flags, as a rule sees them.

#include "tools/memcheck/rules/step.h"

#include "tools/memcheck/bounds/bounds.h"
#include "tools/memcheck/checker.h"
#include "tools/memcheck/errors.h"
#include "tools/memcheck/rules/harmless_branches.h"

namespace mylna::memcheck {

using x86::RegisterClass;

namespace {

VectorBytes broadcast(VectorBytes bytes, int size) {
  for (std::size_t byte = size; byte < bytes.size(); ++byte) bytes[byte] = bytes[byte - size];
  return bytes;
}

}  // namespace

void Step::note_read(int slot) {
  if (origin_ == 0) origin_ = registers.origin[slot];
}

void Step::note_written(int slot, bool undefined) {
  // With no origin at hand, the undefined bits are those that the register has kept.
  if (undefined && (origin_ != 0 || !registers.is_dirty(slot))) registers.origin[slot] = origin_;
  registers.set_dirty(slot, undefined);
}

Shadowed Step::get_gpr(x86::Gpr index, int bytes) {
  const Shadowed whole = Shadowed{thread.gpr(index), registers.of(index)}.masked(size_mask(bytes));
  if (whole.undefined != 0) note_read(index);
  return whole;
}

void Step::set_gpr(x86::Gpr index, std::uint64_t undefined, int bytes) {
  undefined &= size_mask(bytes);
  if (index == x86::kRsp) {
    if (undefined != 0) report_error(thread, UndefinedValue{8, origin_});
    return;
  }
  const std::uint64_t kept = bytes >= 4 ? 0 : registers.of(index) & ~size_mask(bytes);
  registers.gpr[index] = kept | undefined;
  if (undefined != 0 || kept == 0) note_written(index, undefined != 0);
}

Shadowed Step::get(const Operand& from) {
  if (from.is_immediate()) return {static_cast<std::uint64_t>(from.value)};
  if (from.is(RegisterClass::kGpr)) return get_gpr(x86::Gpr(from.reg.index), from.size);
  if (from.is(RegisterClass::kHighByte)) {
    const Shadowed low = get_gpr(x86::Gpr(from.reg.index), 2);
    return {low.value >> 8, low.undefined >> 8};
  }
  return Shadowed{word_at(value_bytes(from).data()), word_at(undefined_bytes(from).data())}.masked(
      size_mask(from.size));
}

void Step::set(const Operand& to, std::uint64_t undefined) {
  const auto index = x86::Gpr(to.reg.index);
  if (to.is(RegisterClass::kGpr)) return set_gpr(index, undefined, to.width);
  if (to.is(RegisterClass::kHighByte))
    return set_gpr(index, (registers.of(index) & 0xFF) | undefined << 8, 2);
  set_bytes(to, from_word(undefined & size_mask(to.size)));
}

VectorBytes Step::undefined_bytes(const Operand& from) {
  if (from.is_memory()) {
    if (!std::exchange(loaded_, true)) memory_undefined_ = load_operand(from.size);
    return instruction.broadcast ? broadcast(memory_undefined_, from.size) : memory_undefined_;
  }
  if (from.is_register() && from.reg.is_gpr()) return from_word(get(from).undefined);
  if (!from.is_register() || from.is(RegisterClass::kOther) || !registers.is_dirty(slot_of(from.reg)))
    return {};
  VectorBytes undefined{};
  const int index = from.reg.index;
  if (from.is(RegisterClass::kVector)) {
    undefined = registers.vector[index];
  } else if (from.is(RegisterClass::kMask)) {
    undefined = from_word(registers.mask[index]);
  } else {
    const int physical = from.is(RegisterClass::kX87) ? (guest::x87_top(thread) + index) & 7 : index;
    std::memcpy(undefined.data(), registers.x87[physical].data(), 16);
  }
  if (checker.options.track_origins && any_in(undefined, 0, from.width)) note_read(slot_of(from.reg));
  return undefined;
}

VectorBytes Step::value_bytes(const Operand& from) {
  if (from.is_memory()) return instruction.broadcast ? broadcast(memory_value_, from.size) : memory_value_;
  if (from.is_immediate() || from.reg.is_gpr()) return from_word(get(from).value);
  if (from.is(RegisterClass::kVector)) return guest::vector_value(thread, from.reg.index, from.width);
  if (from.is(RegisterClass::kMask)) return from_word(guest::mask_value(thread, from.reg.index));
  return from_word(from.is(RegisterClass::kMmx) ? guest::mmx_value(thread, from.reg.index) : 0);
}

void Step::set_bytes(const Operand& to, const VectorBytes& undefined) {
  if (to.is_memory()) return store(address, to.size, undefined, active_);
  if (to.reg.is_gpr()) return set(to, word_at(undefined.data()));
  const int index = to.reg.index;
  const int slot = slot_of(to.reg);
  if (to.is(RegisterClass::kVector)) {
    VectorBytes& whole = registers.vector[index];
    const bool keeps_upper = instruction.encoding == x86::Encoding::kLegacy && registers.is_dirty(slot);
    for (int byte = 0; byte < 64; ++byte)
      whole[byte] = byte < to.width ? undefined[byte] : keeps_upper ? whole[byte] : 0;
    const bool upper = any_in(whole, 16, 48);
    note_written(slot, upper || any_in(whole, 0, 16));
    if (upper && index < 16) registers.set_dirty(kUpperSlot, true);
  } else if (to.is(RegisterClass::kMask)) {
    registers.mask[index] = word_at(undefined.data());
    note_written(slot, registers.mask[index] != 0);
  } else if (!to.is(RegisterClass::kOther)) {
    if (!registers.is_dirty(slot)) {
      registers.x87 = {};
      registers.x87_conditions = registers.x87_emptied = false;
    }
    const int physical = to.is(RegisterClass::kX87) ? (guest::x87_top(thread) + index) & 7 : index;
    for (int byte = 0; byte < 16; ++byte)
      registers.x87[physical][byte] = byte < to.width ? undefined[byte] : 0;
    const bool any = std::any_of(registers.x87.begin(), registers.x87.end(), [](const auto& each) {
      return (word_at(each.data()) | word_at(&each[8])) != 0;
    });
    if (any_in(undefined, 0, to.width)) registers.origin[slot] = origin_;
    registers.set_dirty(slot, any || registers.x87_conditions);
  }
}

bool Step::any_undefined(const Operand& from) {
  return any_in(undefined_bytes(from), 0, std::min<int>(from.size, 64));
}

Shadowed Step::write_mask() {
  if (instruction.mask == 0) return {~0ULL};
  return get(Operand{.size = 8,
                     .kind = Operand::Kind::kRegister,
                     .reg = {RegisterClass::kMask, instruction.mask},
                     .width = 8});
}

Shadowed Step::flags() {
  const std::uint64_t undefined = registers.is_dirty(kFlagsSlot) ? registers.flags : 0;
  if ((undefined & instruction.flags_read) != 0) note_read(kFlagsSlot);
  return {thread.regs.rflags, undefined};
}

void Step::set_flags(std::uint16_t undefined, std::uint8_t settled_conditions) {
  // Those that the instruction may write; a rule that knows that it will not does not come here.
  const std::uint16_t written =
      instruction.flags_written != 0 ? instruction.flags_written : instruction.flags_touched;
  const std::uint16_t kept = registers.is_dirty(kFlagsSlot) ? registers.flags & ~written : 0;
  undefined &= written;
  registers.flags = kept | undefined;
  registers.settled_conditions = settled_conditions;
  if (undefined != 0 || kept == 0) note_written(kFlagsSlot, undefined != 0);
}

bool Step::condition_undefined(x86::Condition condition) {
  const Shadowed now = flags();
  if (now.undefined == 0 || (registers.settled_conditions >> (static_cast<int>(condition) / 2) & 1) != 0)
    return false;
  const bool holds = x86::condition_holds(condition, now.value);
  const std::uint64_t free = now.undefined & instruction.flags_read;
  for (std::uint64_t flipped = free; flipped != 0; flipped = (flipped - 1) & free) {
    if (x86::condition_holds(condition, now.value ^ flipped) != holds) return true;
  }
  return false;
}

void Step::require_condition(x86::Condition condition) {
  if (!condition_undefined(condition)) return;
  if (instruction.flow == x86::Flow::kBranch && decides_nothing(checker, thread, instruction)) return;
  report_error(thread, UndefinedCondition{registers.origin[kFlagsSlot]});
  registers.set_dirty(kFlagsSlot, false);
}

void Step::require_gpr(x86::Gpr index, int bytes) {
  if ((registers.of(index) & size_mask(bytes)) == 0) return;
  report_error(thread, UndefinedValue{8, registers.origin[index]});
  registers.define(index);
}

void Step::require_address(const Operand& memory) {
  const int bytes = instruction.address32 ? 4 : 8;
  const auto base = x86::Gpr(memory.reg.index);
  const auto index = x86::Gpr(memory.index.index);
  const bool bad_base = memory.reg && (registers.of(base) & size_mask(bytes)) != 0;
  if (bad_base) require_gpr(base, bytes);
  if (memory.index.is_gpr()) bad_base ? registers.define(index) : require_gpr(index, bytes);
}

void apply_default(Step& step) {
  bool undefined =
      (step.flags().undefined & step.instruction.flags_read) != 0 || step.write_mask().undefined != 0;
  for (const Operand& operand : step.instruction.operands()) {
    const bool keeps_old = operand.written && operand.is_register() &&
                           (operand.conditional || (operand.size < operand.width && !operand.reg.is_gpr()));
    if (operand.kind != Operand::Kind::kAddress && (operand.read || keeps_old))
      undefined |= step.any_undefined(operand);
  }
  for (const Operand& operand : step.instruction.operands()) {
    if (operand.written) step.set_bytes(operand, all_bytes_if(undefined));
  }
  if (step.instruction.flags_written != 0 ||
      (undefined && step.instruction.flags_touched != step.instruction.flags_read))
    step.set_flags(all_if(undefined));
}

void propagate(tool::LeafCall call, const Checker& checker, const Plan& plan) {
  const Stopwatch watch(state_of(call.thread).activities, kSlowPaths);
  Step step(checker, call.thread, plan);
  if (!step.prepare()) return;
  step.plan.rule->apply(step);
  if (bounds::is_dangling(step.origin())) bounds::note_dangling_operand(plan.instruction, step.origin());
  step.finish();
}

}  // namespace mylna::memcheck
