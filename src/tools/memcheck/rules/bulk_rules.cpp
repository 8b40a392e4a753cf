// Instructions whose memory is not one plain operand: strings, gathers and scatters.

#include "guest/memory.h"
#include "tools/memcheck/checker.h"
#include "tools/memcheck/errors.h"
#include "tools/memcheck/rules/step.h"
#include "tools/memcheck/rules/table.h"
#include "tools/memcheck/shadow/addressability.h"
#include "tools/memcheck/shadow/origins.h"
#include "tools/memcheck/shadow/shadow.h"

namespace mylna::memcheck {
namespace {

// The common forms of rep stos and rep movs, at once. False if the elements need looking at one by one.
bool fill_or_copy(Step& step, Address to, std::optional<Address> from, std::uint64_t bytes) {
  constexpr std::uint64_t kShort = 256;
  if (!guest::in_guest_space(to, bytes) || !guest::in_guest_space(from.value_or(0), bytes) ||
      to - from.value_or(to + 1) < bytes)
    return false;
  guest::Thread& thread = step.thread;
  if (is_below_stack(thread, to) || is_below_stack(thread, from.value_or(to))) return false;
  note_store(thread, to);
  const Range target = Range::sized(to, bytes);
  if (bytes <= kPageSize && (!from || shadow::is_defined(*from, bytes))) {
    if (shadow::is_defined(to, bytes)) return true;
    if (bytes <= kShort && !shadow::has_reserved(to, bytes)) {
      shadow::fill_without_library(target, shadow::kDefined);
      return true;
    }
  }
  thread.save_extended_state();
  if (first_inaccessible(thread, target, PROT_NONE) != target.end) return false;
  if (!from) {
    shadow::define_addressable(target);
    return true;
  }
  const Range source = Range::sized(*from, bytes);
  if (first_inaccessible(thread, source, PROT_NONE) != source.end) return false;
  if (step.checker.options.track_origins) origins::copy(thread, source, to);
  shadow::copy(source, to);
  return true;
}

void string_operation(Step& step) {
  const x86::Instruction& instruction = step.instruction;
  const int width = instruction.address32 ? 4 : 8;
  if (instruction.repeated && step.get_gpr(x86::kRcx, width).undefined != 0) {
    report_error(step.thread, UndefinedCondition{step.origin()});
    step.registers.define(x86::kRcx);
  }
  const std::uint64_t count = instruction.repeated ? step.get_gpr(x86::kRcx, width).value : 1;
  if (count == 0) return;
  const int size = step.size();
  const bool compares = instruction.flags_touched != 0;
  std::array<Address, 2> place{};
  for (const int side : {0, 1}) {
    if (!step.operand(side).is_memory()) continue;
    step.require_address(step.operand(side));
    place[side] = step.thread.address_of(instruction, step.operand(side));
  }
  const bool backwards = (step.thread.regs.rflags & x86::kDirection) != 0;
  const bool copies = step.operand(1).is_memory();
  if (!compares && !backwards && step.operand(0).is_memory() && count < guest::kGuestEnd &&
      (copies || step.get(1).undefined == 0) &&
      fill_or_copy(step, place[0], copies ? std::optional(place[1]) : std::nullopt, count * size)) {
    return;
  }

  const bool while_equal = x86::repeats_while_equal(instruction);
  for (std::uint64_t done = 0; done < count; ++done) {
    step.forget_origin();
    std::array<Shadowed, 2> element;
    for (const int side : {1, 0}) {
      const Operand& operand = step.operand(side);
      if (operand.is_memory() && !guest::copy_in(&element[side].value, place[side], size)) return;
      if (side == 0 && !compares) continue;
      element[side] = operand.is_memory() ? Shadowed{element[side].value, step.load_word(place[side], size)}
                                          : step.get(operand);
    }
    if (compares) {
      const bool undecided = equality_undefined(element[0], element[1]);
      const bool undefined = (element[0].undefined | element[1].undefined) != 0;
      if (undecided && instruction.repeated) report_error(step.thread, UndefinedCondition{step.origin()});
      step.set_flags(undecided && instruction.repeated ? 0
                                                       : all_if(undefined) & (undecided ? ~0U : ~x86::kZero));
      if ((element[0].value == element[1].value) != while_equal) return;
    } else {
      step.operand(0).is_memory() ? step.store_word(place[0], size, element[1].undefined)
                                  : step.set(0, element[1].undefined);
    }
    for (Address& address : place) address += backwards ? -size : size;
  }
}

void gather_or_scatter(Step& step) {
  const x86::Instruction& instruction = step.instruction;
  const bool gathers = step.operand(0).is_register();
  const Operand& memory = step.operand(gathers ? 1 : 0);
  const Operand& data = step.operand(gathers ? 0 : 1);
  const auto [element, index_size, lanes] = x86::gather_layout(instruction);
  const Operand index{
      .size = memory.width, .kind = Operand::Kind::kRegister, .reg = memory.index, .width = memory.width};
  Shadowed mask = step.write_mask();
  if (instruction.mask == 0) {
    const VectorBytes value = step.value_bytes(step.operand(2));
    const VectorBytes undefined = step.undefined_bytes(step.operand(2));
    mask = {};
    for (int lane = 0; lane < lanes; ++lane) {
      mask.value |= lane_of(value, lane, element) / sign_bit(element) << lane;
      mask.undefined |= lane_of(undefined, lane, element) / sign_bit(element) << lane;
    }
  }
  if ((mask.undefined & low_bits(lanes)) != 0) report_error(step.thread, UndefinedCondition{step.origin()});
  step.require_address(memory);
  const VectorBytes offsets = step.value_bytes(index);
  const VectorBytes undefined_offsets = step.undefined_bytes(index);
  const VectorBytes old = step.undefined_bytes(data);
  VectorBytes result{};
  for (int lane = 0; lane < lanes; ++lane) {
    std::uint64_t undefined = lane_of(old, lane, element);
    if ((mask.value >> lane & 1) != 0) {
      if (lane_of(undefined_offsets, lane, index_size) != 0)
        report_error(step.thread, UndefinedValue{8, step.origin()});
      const auto offset =
          static_cast<std::int64_t>(sign_extended(lane_of(offsets, lane, index_size), index_size));
      const Address address = step.thread.address_of(instruction, memory, offset);
      gathers ? static_cast<void>(undefined = step.load_word(address, element))
              : step.store_word(address, element, undefined);
    }
    set_lane(result, lane, element, undefined);
  }
  if (gathers) step.set_bytes(data, result);
  instruction.mask == 0 ? step.set_bytes(step.operand(2), {})
                        : step.note_written(kMaskSlots + instruction.mask, false);
}

}  // namespace

RuleRows bulk_rules() {
  static constexpr RuleRow kRows[] = {
      // The string forms of MOVSD and CMPSD take this row too.
      {exact_rule(string_operation),
       MYLNA_X86(CMPSB, CMPSQ, CMPSW, LODSB, LODSD, LODSQ, LODSW, MOVSB, MOVSQ, MOVSW, SCASB, SCASD, SCASQ,
                 SCASW, STOSB, STOSD, STOSQ, STOSW)},
      {exact_rule(gather_or_scatter),
       MYLNA_X86(VGATHERDPD, VGATHERDPS, VGATHERQPD, VGATHERQPS, VPGATHERDD, VPGATHERDQ, VPGATHERQD,
                 VPGATHERQQ, VPSCATTERDD, VPSCATTERDQ, VPSCATTERQD, VPSCATTERQQ, VSCATTERDPD, VSCATTERDPS,
                 VSCATTERQPD, VSCATTERQPS)},
  };
  return kRows;
}

}  // namespace mylna::memcheck
