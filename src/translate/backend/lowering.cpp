#include "translate/backend/lowering.h"

#include <bit>

#include "guest/borrowing.h"
#include "guest/layout.h"

namespace mylna::translate {

using ir::Opcode;
using x86::Arithmetic;
using x86::Condition;

namespace {

// Kept from region to region, under the translator's lock.
template <class T>
std::vector<T>& reused_vector() {
  static auto* const vector = new std::vector<T>;
  return *vector;
}

}  // namespace

Lowering::Lowering(BlockEmitter& out, const ir::Region& region)
    : out_(out),
      code_(out.code()),
      region_(region),
      labels_(reused_vector<LabelState>()),
      rare_labels_(reused_vector<ir::Label>()),
      segment_bias_(out.services_.process.tool->owns_gs() ? 0 : guest::kSegmentBias) {
  labels_.assign(region.label_count(), {});
}

void Lowering::start(const ir::Code& code, std::size_t index, Side side) {
  index_ = index;
  side_ = side;
  is_reachable_ = true;
  may_call_ = code.calls || code.has_lazy_code;
  named_ = code.guest_registers;
  taken_ = dead_ = 0;
  registers_.fill(-1);
}

std::uint64_t Lowering::lower_first_guard() {
  const ir::Region::Node& first = region_.node(region_.instructions().front());
  const Operation& operation = region_.operation(first.before.operations.first);
  if (first.before.operations.empty() || operation.opcode != Opcode::kGuard) return 0;
  // Only a helper can make it fail in a later round of a loop.
  const auto calls = [](const Operation& each) { return each.opcode == Opcode::kCall; };
  if (first.is_join && std::ranges::any_of(region_.operations(), calls)) return 0;
  start(first.before, 0, kBefore);
  lower_operation(operation);
  first_guard_ = &operation;
  return operation.second.number;
}

void Lowering::lower(const ir::Code& code, std::size_t index, Side side) {
  start(code, index, side);
  lower_list(code.operations.first);
  if (!rare_labels_.empty()) lower_rare_code();
  if (code.calls) out_.promised_ = 0;
}

void Lowering::lower_list(std::uint32_t first) {
  for (std::uint32_t index = first; index != 0; index = region_.operation(index).next) {
    const Operation& operation = region_.operation(index);
    if (&operation != first_guard_) lower_operation(operation);
  }
}

void Lowering::lower_operation(const Operation& operation) {
  const ir::Value &first = operation.first, &second = operation.second;
  switch (operation.opcode) {
    case Opcode::kNothing: break;
    case Opcode::kMove: lower_move(operation); break;
    case Opcode::kAddress: {
      const Place memory = place_of(second);
      const Place to = destination_of(first);
      const Place sum = to.is_memory ? Place::of(define(kSum), to.size) : to;
      code_.put_address(sum, memory);
      if (to.is_memory) code_.put_move(to, sum);
      break;
    }
    case Opcode::kAdd: lower_arithmetic(Arithmetic::kAdd, operation); break;
    case Opcode::kSubtract: lower_arithmetic(Arithmetic::kSubtract, operation); break;
    case Opcode::kAnd: lower_arithmetic(Arithmetic::kAnd, operation); break;
    case Opcode::kOr: lower_arithmetic(Arithmetic::kOr, operation); break;
    case Opcode::kXor: lower_arithmetic(Arithmetic::kXor, operation); break;
    case Opcode::kShiftLeft:
    case Opcode::kShiftRight:
    case Opcode::kMultiply: {
      take_flags();
      const x86::Gp changed = x86::gpr(register_of(first.base), first.size);
      if (operation.opcode == Opcode::kShiftLeft) code_.shl(changed, second.number);
      if (operation.opcode == Opcode::kShiftRight) code_.shr(changed, second.number);
      if (operation.opcode == Opcode::kMultiply) code_.imul(changed, changed, second.number);
      break;
    }
    case Opcode::kTick: {
      static int lane = 0;
      add(home_in_memory(ir::kToolWord) ? tick_place(lane ^= 1) : Place::of(guest::kTickRegister), first);
      break;
    }
    case Opcode::kFill: lower_fill(operation); break;
    case Opcode::kCall:
      out_.call_helper(pointer_to<const tool::NamedHelper>(first.number)->helper, pointer_to(second.number));
      break;
    case Opcode::kLatchTarget:
      code_.put_move(MYLNA_CONTEXT_PLACE(branch_target), Place::of(register_of(first.base)));
      out_.has_branch_target_ = true;
      break;
    case Opcode::kUseFrames: out_.set_borrowed(true); break;
    case Opcode::kNote:
      out_.cache_.note(pointer_to(first.number), region_.held_register().value_or(x86::kRax));
      break;
    case Opcode::kLabel: bind(operation.label); break;
    case Opcode::kJump:
      branch(Condition::kAlways, operation.label);
      is_reachable_ = false;
      break;
    case Opcode::kCompare:
      lower_arithmetic(Arithmetic::kCompare, operation);
      branch(operation.condition, operation.label);
      break;
    case Opcode::kTest: lower_test(operation, operation.condition); break;
    case Opcode::kGuard:
      lower_test(operation, Condition::kNotEqual);
      out_.promised_ |= static_cast<std::uint32_t>(second.number);
      break;
    case Opcode::kProbe:
    case Opcode::kCheck: lower_probe(operation); break;
  }
}

void Lowering::lower_move(const Operation& operation) {
  const ir::Value &to = operation.first, &from = operation.second;
  if (from.is_constant()) {
    const Place place = destination_of(to);
    return code_.put_move(place, to.size == 4 ? static_cast<std::uint32_t>(from.number) : from.number);
  }
  const Place place = destination_of(to);
  code_.put_move(place, source_of(from, place));
}

// It spares the flags if that is cheaper than saving them.
void Lowering::add(const Place& to, const ir::Value& amount) {
  if (to.is_memory && !keeps_flags()) {
    return amount.is_constant() ? code_.put(Arithmetic::kAdd, to, static_cast<std::int32_t>(amount.number))
                                : code_.put(Arithmetic::kAdd, to, Place::of(register_of(amount.base)));
  }
  const x86::Gpr sum = to.is_memory ? define(kSum) : x86::Gpr(to.base);
  if (to.is_memory) code_.put_move(Place::of(sum), to);
  const Place address = amount.is_constant() ? Place::at(sum, static_cast<std::int32_t>(amount.number))
                                             : Place{.base = register_of(amount.base), .index = sum};
  code_.put_address(Place::of(sum, to.is_memory ? 8 : to.size), address);
  if (to.is_memory) code_.put_move(to, Place::of(sum));
}

void Lowering::lower_arithmetic(Arithmetic arithmetic, const Operation& operation) {
  const ir::Value& second = operation.second;
  const bool is_wide = operation.first.is_memory() || operation.first.size >= 4;
  if (arithmetic == Arithmetic::kAdd && !second.is_memory() && is_wide)
    return add(place_of(operation.first), second);
  if (arithmetic == Arithmetic::kSubtract && second.is_constant() && second.number != INT32_MIN && is_wide)
    return add(place_of(operation.first), -second.number);
  take_flags();
  const Place first = place_of(operation.first);
  if (!second.is_constant()) return code_.put(arithmetic, first, source_of(second, first));
  const auto bits = static_cast<std::uint64_t>(second.number);
  if (first.size == 8 && !x86::fits_int32(second.number)) {
    arithmetic == Arithmetic::kOr ? code_.bts(x86::gpr(first.base), std::countr_zero(bits))
                                  : code_.btr(x86::gpr(first.base), std::countr_one(bits));
  } else if (arithmetic == Arithmetic::kCompare && bits == 0) {
    first.is_memory ? compare_with_zero(first) : code_.put_test(first, x86::Gpr(first.base));
  } else {
    code_.put(arithmetic, first, static_cast<std::int32_t>(bits));
  }
}

void Lowering::lower_test(const Operation& operation, Condition condition) {
  take_flags();
  const ir::Value& second = operation.second;
  const Place first = place_of(operation.first);
  if (!second.is_constant()) {
    const Place other = source_of(second, first);
    other.is_memory ? code_.put_test(other, x86::Gpr(first.base))
                    : code_.put_test(first, x86::Gpr(other.base));
    return branch(condition, operation.label);
  }
  if (!first.is_memory || first.size != 8 || condition != Condition::kNotEqual) {
    code_.put_test(first, static_cast<std::int32_t>(second.number));
    return branch(condition, operation.label);
  }
  for (const int half : {0, 4}) {
    const auto bits = static_cast<std::uint32_t>(static_cast<std::uint64_t>(second.number) >> 8 * half);
    if (bits == 0) continue;
    const int byte = std::countr_zero(bits) / 8;
    bits >> 8 * byte <= UINT8_MAX
        ? code_.put_test(first.part(1, half + byte), static_cast<std::int32_t>(bits >> 8 * byte))
        : code_.put_test(first.part(4, half), static_cast<std::int32_t>(bits));
    branch(condition, operation.label);
  }
}

}  // namespace mylna::translate
