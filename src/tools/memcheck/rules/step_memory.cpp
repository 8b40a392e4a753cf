// Memory, as a rule sees it.

#include "guest/accessed_memory.h"
#include "guest/memory.h"
#include "tools/memcheck/checker.h"
#include "tools/memcheck/errors.h"
#include "tools/memcheck/libc/linker_calls.h"
#include "tools/memcheck/rules/step.h"
#include "tools/memcheck/runtimes/blind_loads.h"
#include "tools/memcheck/shadow/addressability.h"
#include "tools/memcheck/shadow/origins.h"
#include "tools/memcheck/shadow/shadow.h"
#include "tools/memcheck/shadow/shared_words.h"

namespace mylna::memcheck {

using x86::RegisterClass;

std::uint64_t Step::active_bytes(const Operand& memory) {
  const int moved = x86::masked_move_element(instruction);
  const int lanes = memory.size / (moved != 0 ? moved : std::max<int>(memory.element, 1));
  Shadowed selected = write_mask();
  if (moved != 0) {
    const VectorBytes mask = value_bytes(operand(1));
    const VectorBytes undefined = undefined_bytes(operand(1));
    selected = {};
    for (int lane = 0; lane < lanes; ++lane) {
      selected.value |= (std::uint64_t{mask[(lane + 1) * moved - 1]} >> 7) << lane;
      selected.undefined |= (std::uint64_t{undefined[(lane + 1) * moved - 1]} >> 7) << lane;
    }
  }
  // It stands for a branch around each store.
  if (memory.written && (selected.undefined & low_bits(lanes)) != 0)
    report_error(thread, UndefinedCondition{origin_});
  return x86::selected_bytes(instruction, memory, selected.value);
}

bool Step::prepare() {
  using Shape = x86::Access::Shape;
  const Operand* memory = instruction.memory_operand();
  if (memory == nullptr || instruction.is_string()) return true;
  const x86::Access access = x86::access_of(instruction, *memory);
  if (access.shape == Shape::kGathered || access.shape == Shape::kImage) return true;
  require_address(*memory);
  address = guest::start_of(thread, instruction, access);
  active_ = (access.shape == Shape::kMasked ? active_bytes(*memory) : kAllBytes) & low_bits(memory->size);
  memory_value_ = {};
  if (active_ == low_bits(memory->size)) {
    if (!guest::copy_in(memory_value_.data(), address, memory->size)) return false;
    on_shared_word_ = state_of(thread).has_siblings && shared_words::may_be_atomic(instruction) &&
                      address % memory->size == 0 && !is_below_stack(thread, address);
    if (on_shared_word_) memory_value_ = shared_words::read(pointer_to(address), memory->size);
    return true;
  }
  for (int byte = 0; byte < memory->size; ++byte) {
    if ((active_ >> byte & 1) != 0 && !guest::copy_in(&memory_value_[byte], address + byte, 1)) return false;
  }
  return true;
}

void Step::finish() {
  // These undefined bits belong to this value, and not to a later one.
  if (on_shared_word_ && loaded_ && thread.resume != nullptr && any_in(memory_undefined_, 0, 16))
    shared_words::complete_load(thread, instruction, memory_value_);
}

VectorBytes Step::load_operand(int bytes) {
  const VectorBytes undefined = load(address, bytes, active_);
  if (!on_shared_word_ || !any_in(undefined, 0, bytes)) return undefined;
  return shared_words::load(thread, Range::sized(address, bytes), memory_value_).value_or(undefined);
}

// String functions read whole aligned words and vectors past the end of a block. What lies there is
// undefined, and an error only if it decides something.
void Step::load_checked(Address from, int bytes, std::uint64_t active, VectorBytes& undefined) {
  thread.save_extended_state();
  std::uint64_t invalid = 0;
  for (int byte = 0; byte < bytes; ++byte) {
    if ((active >> byte & 1) == 0) continue;
    const bool bad = *shadow::of(from + byte) == shadow::kNoAccess ||
                     (is_below_stack(thread, from + byte) && *shadow::of(from + byte) != 0);
    invalid |= std::uint64_t{bad ? 1U : 0U} << byte;
    undefined[byte] = bad ? 0 : shadow::bits_at(from + byte);
  }
  if (invalid == 0) return;
  const bool partly_valid = invalid != (active & low_bits(bytes));
  // These never read ahead: each byte is one that the program has asked for.
  const bool is_exact = instruction.is_string() || checker.intercepts.contains(instruction.pc);
  if (partly_valid && !is_exact && checker.options.partial_loads_ok && bytes >= 4 &&
      std::has_single_bit<unsigned>(bytes) && from % bytes == 0) {
    for (int byte = 0; byte < bytes; ++byte) undefined[byte] |= all_if((invalid >> byte & 1) != 0);
    return;
  }
  report_error(thread,
               InvalidAccess{
                   active == low_bits(bytes) || active == kAllBytes ? from : from + std::countr_zero(invalid),
                   static_cast<std::uint64_t>(bytes), false});
}

VectorBytes Step::load(Address from, int bytes, std::uint64_t active) {
  VectorBytes undefined{};
  if (!guest::in_guest_space(from, bytes) || shadow::is_defined(from, bytes)) return undefined;
  if (is_linkers_vector_access(instruction)) return undefined;
  if (plan.blind_load != nullptr &&
      is_blind(thread, instruction, *plan.blind_load, Range::sized(from, bytes)))
    return undefined;
  if (checker.is_nameless_scan(instruction.pc)) return undefined;
  if (shadow::has_reserved(from, bytes) || is_below_stack(thread, from)) {
    load_checked(from, bytes, active, undefined);
  } else {
    for (int byte = 0; byte < bytes; ++byte)
      undefined[byte] = *shadow::of(from + byte) & all_if((active >> byte & 1) != 0);
  }
  for (int byte = 0; checker.options.track_origins && origin_ == 0 && byte < bytes; ++byte) {
    if (undefined[byte] == 0) continue;
    origin_ = origins::load(thread, from + byte);
    break;
  }
  return undefined;
}

void Step::store(Address to, int bytes, const VectorBytes& undefined, std::uint64_t active) {
  if (!guest::in_guest_space(to, bytes)) return;
  Address invalid = 0;
  const bool is_stored = on_shared_word_ && to == address &&
                         shared_words::store(thread, instruction, Range::sized(to, bytes), undefined);
  bool any = is_stored && any_in(undefined, 0, bytes);
  for (int byte = 0; !is_stored && byte < bytes; ++byte) {
    if ((active >> byte & 1) == 0) continue;
    std::uint8_t& old = *shadow::of(to + byte);
    if (old == shadow::kNoAccess || (old != 0 && is_below_stack(thread, to + byte))) {
      if (invalid == 0) invalid = to + byte;
    } else if (shadow::is_reserved(undefined[byte])) {
      thread.save_extended_state();
      shadow::set_bits_at(to + byte, undefined[byte]);
    } else if (old != undefined[byte]) {
      old = undefined[byte];
    }
    any |= undefined[byte] != 0;
  }
  if (invalid != 0)
    report_error(thread, InvalidAccess{(~active & low_bits(bytes)) == 0 ? to : invalid,
                                       static_cast<std::uint64_t>(bytes), true});
  const bool pushes = instruction.category == ZYDIS_CATEGORY_PUSH || instruction.is_call();
  if (!pushes) note_store(thread, to);
  for (int byte = 0; any && checker.options.track_origins && byte < bytes; byte += 4) {
    const int count = std::min(bytes - byte, 4);
    if (any_in(undefined, byte, count)) origins::store(thread, Range::sized(to + byte, count), origin_);
  }
}

std::uint64_t Step::load_word(Address from, int bytes) { return word_at(load(from, bytes).data()); }
void Step::store_word(Address to, int bytes, std::uint64_t undefined) {
  store(to, bytes, from_word(undefined));
}

}  // namespace mylna::memcheck
