#include "tools/memcheck/bounds/analysis/walks.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "tools/memcheck/bounds/objects/checked_modules.h"
#include "x86/accesses.h"

namespace mylna::memcheck::bounds {
namespace {

using x86::Instruction;
using x86::Operand;

// A value, as a function of what the locations held at the top of the loop. Each has a bit. Extensions and
// truncations count as nothing: they are the same function on each round.
struct Term {
  static constexpr int kNone = -1;

  std::uint64_t form = 0;     // a hash of all but `constant`; 0 for a plain constant
  std::int64_t constant = 0;  // that is added
  std::uint64_t linear = 0;   // the locations that it is a sum of multiples of
  std::uint64_t other = 0;    // those that it depends on in any other way
  std::uint64_t bases = 0;    // those that are added whole, and may so be pointers
  int copy_of = kNone;        // it is this location plus a constant
  bool is_known = false;
  bool constant_varies = false;  // with the path
  // The squares of the parts of `constant`, summed. They tell `first` from an equal `second - 8`.
  std::uint64_t parts = 0;

  static Term of_constant(std::int64_t value) {
    const auto bits = static_cast<std::uint64_t>(value);
    return {.constant = value, .is_known = true, .parts = bits * bits};
  }
  static Term of_location(int location) {
    const std::uint64_t bit = 1ULL << location;
    return {mix(location, 1), 0, bit, 0, bit, location, true};
  }
  static std::uint64_t mix(std::uint64_t a, std::uint64_t b) {
    return std::rotl((a + 0x9E3779B97F4A7C15) * 0xBF58476D1CE4E5B9, 29) * 0x94D049BB133111EB +
           b * 0xD6E8FEB86659FD93;
  }
  bool is_constant() const { return is_known && (linear | other) == 0 && form == 0; }
  std::uint64_t hash() const { return mix(form, constant); }
  bool operator==(const Term&) const = default;
};

Term sum(const Term& a, const Term& b) {
  if (!a.is_known || !b.is_known) return {};
  const int copy_of = b.is_constant() ? a.copy_of : a.is_constant() ? b.copy_of : Term::kNone;
  return {a.form + b.form,
          static_cast<std::int64_t>(static_cast<std::uint64_t>(a.constant) + b.constant),
          a.linear | b.linear,
          a.other | b.other,
          a.bases | b.bases,
          copy_of,
          true,
          a.constant_varies || b.constant_varies,
          a.parts + b.parts};
}

Term scaled(const Term& a, std::uint64_t factor) {
  if (factor == 1 || !a.is_known) return a;
  return {a.form * factor,
          static_cast<std::int64_t>(a.constant * factor),
          a.linear,
          a.other,
          0,
          Term::kNone,
          true,
          a.constant_varies,
          a.parts * factor * factor};
}

Term narrowed(Term a) {
  a.bases = 0;
  return a;
}

// Any other function of two values.
Term combined(const Term& a, const Term& b, ZydisMnemonic function, bool counts_as_linear = false) {
  if (!a.is_known || !b.is_known) return {};
  const std::uint64_t linear = a.linear | b.linear;
  return {Term::mix(Term::mix(a.hash(), function), b.hash()),
          0,
          counts_as_linear ? linear : 0,
          a.other | b.other | (counts_as_linear ? 0 : linear),
          0,
          Term::kNone,
          true,
          a.constant_varies || b.constant_varies};
}

// A choice between two constants may be one between two objects. A location may only step, or not.
Term merged(const Term& a, const Term& b, int location) {
  if (a == b) return a;
  if (!a.is_known || !b.is_known || a.copy_of != location || b.copy_of != location) return {};
  Term either = a;
  either.constant = 0;
  either.parts = 0;
  either.constant_varies = true;
  either.bases &= b.bases;
  return either;
}

using Terms = std::vector<Term>;  // by location

class LoopAnalysis {
 public:
  LoopAnalysis(const FunctionCode& function, const CheckedModule& module, const FunctionCode::Loop& loop,
               const SlotTest& is_private)
      : function_(function), module_(module), loop_(loop) {
    for (int gpr = 0; gpr < x86::kGprCount; ++gpr) locations_.push_back({.gpr = x86::Gpr(gpr)});
    for (const std::uint32_t block : loop.blocks) {
      for (const Instruction& instruction : function.instructions_of(function.blocks[block])) {
        calls_ |= instruction.is_call();
        if (function.seems_unoptimised) note_slot(instruction, is_private);
      }
    }
  }

  void add_walks(std::vector<Walk>& walks) {
    if (!solve()) return;
    std::vector<Address> entries;
    for (const std::uint32_t block : function_.blocks[loop_.blocks.front()].predecessors) {
      if (!position_of(block)) entries.push_back(function_.instructions[function_.blocks[block].end - 1].pc);
    }
    for (const std::uint32_t block : loop_.own_blocks) {
      for (const Candidate& candidate : candidates_in(block)) {
        Walk& walk = walks.emplace_back(Walk{
            candidate.pc, loop_.nest + Address{1}, entries, {}, calls_, locations_.size() > x86::kGprCount});
        for (std::uint64_t bases = candidate.address.bases; bases != 0; bases &= bases - 1)
          walk.anchors.push_back(locations_[std::countr_zero(bases)]);
      }
    }
  }

 private:
  struct Candidate {
    Address pc;
    Term address;
    bool is_write;
  };

  static std::optional<Location> slot_of(const Operand& operand) {
    if (!operand.is_memory() || !operand.is_based_on(x86::kRbp) || operand.size > 8) return std::nullopt;
    return Location{true, x86::kRax, static_cast<std::int32_t>(operand.value),
                    static_cast<std::uint8_t>(operand.size)};
  }

  void note_slot(const Instruction& instruction, const SlotTest& is_private) {
    const Operand* memory = instruction.memory_operand();
    const auto slot = memory != nullptr && memory->read ? slot_of(*memory) : std::nullopt;
    if (slot && locations_.size() < 64 && std::ranges::count(locations_, *slot) == 0 && is_private(*slot))
      locations_.push_back(*slot);
  }

  int location_of(const Operand& operand) const {
    if (operand.is(x86::RegisterClass::kGpr)) return operand.reg.index;
    const auto slot = slot_of(operand);
    const auto found = slot ? std::ranges::find(locations_, *slot) : locations_.end();
    return found == locations_.end() ? Term::kNone : static_cast<int>(found - locations_.begin());
  }

  std::optional<std::size_t> position_of(std::uint32_t block) const {
    // The list is two sorted runs.
    const auto wrap = std::ranges::partition_point(
        loop_.blocks, [this](std::uint32_t each) { return each >= loop_.blocks.front(); });
    const bool is_early = block >= loop_.blocks.front();
    const auto end = is_early ? wrap : loop_.blocks.end();
    const auto found = std::lower_bound(is_early ? loop_.blocks.begin() : wrap, end, block);
    if (found == end || *found != block) return std::nullopt;
    return found - loop_.blocks.begin();
  }

  static Term address_term(const Terms& terms, const Operand& operand) {
    if (operand.segment != x86::Segment::kFlat || (operand.index && !operand.index.is_gpr())) return {};
    Term address = Term::of_constant(operand.value);
    if (operand.reg) address = sum(address, terms[operand.reg.index]);
    if (operand.index) address = sum(address, scaled(terms[operand.index.index], operand.scale));
    return address;
  }

  Term value_of(const Terms& terms, const Operand& operand) const {
    if (operand.is_immediate()) return Term::of_constant(operand.value);
    if (operand.kind == Operand::Kind::kAddress) return address_term(terms, operand);
    if (operand.is_memory() && operand.is_absolute() && module_.is_offset_table(operand.value))
      return combined(Term::of_constant(operand.value), Term::of_constant(0), ZYDIS_MNEMONIC_MOV);
    const int location = location_of(operand);
    return location == Term::kNone ? Term{} : operand.size < 8 ? narrowed(terms[location]) : terms[location];
  }

  // What the instruction leaves in its first operand.
  Term result_of(const Terms& terms, const Instruction& instruction) const {
    const Operand &to = instruction.operand[0], &from = instruction.operand[1];
    const auto first = [&] { return value_of(terms, to); };
    const auto second = [&] { return value_of(terms, from); };
    const bool is_same_register =
        instruction.operand_count == 2 && to.is_register() && from.is_register() && to.reg == from.reg;
    switch (instruction.mnemonic) {
      case ZYDIS_MNEMONIC_MOV:
      case ZYDIS_MNEMONIC_MOVZX:
      case ZYDIS_MNEMONIC_MOVSX:
      case ZYDIS_MNEMONIC_MOVSXD:
      case ZYDIS_MNEMONIC_CDQE:
      case ZYDIS_MNEMONIC_CWDE:
      case ZYDIS_MNEMONIC_LEA: return second();
      case ZYDIS_MNEMONIC_ADD: return sum(first(), second());
      case ZYDIS_MNEMONIC_SUB:
        return is_same_register ? Term::of_constant(0) : sum(first(), scaled(second(), -1));
      case ZYDIS_MNEMONIC_INC: return sum(first(), Term::of_constant(1));
      case ZYDIS_MNEMONIC_DEC: return sum(first(), Term::of_constant(-1));
      case ZYDIS_MNEMONIC_NEG: return scaled(first(), -1);
      case ZYDIS_MNEMONIC_NOT: return sum(scaled(first(), -1), Term::of_constant(-1));
      case ZYDIS_MNEMONIC_SHL:
        return from.is_immediate() ? scaled(first(), 1ULL << (from.value & 63)) : Term{};
      case ZYDIS_MNEMONIC_IMUL:
        if (instruction.operand[2].is_immediate() && instruction.operand_count == 3)
          return scaled(second(), instruction.operand[2].value);
        // No difference of two addresses is kept in an int, so a row's length may be a variable.
        return instruction.operand_count == 2
                   ? combined(first(), second(), instruction.mnemonic, to.size == 4)
                   : Term{};
      case ZYDIS_MNEMONIC_XOR:
        if (is_same_register) return Term::of_constant(0);
        [[fallthrough]];
      case ZYDIS_MNEMONIC_AND:
      case ZYDIS_MNEMONIC_OR:
      case ZYDIS_MNEMONIC_SAR:
      case ZYDIS_MNEMONIC_SHR: return combined(first(), second(), instruction.mnemonic);
      default:
        return instruction.category == ZYDIS_CATEGORY_CMOV ? merged(first(), second(), location_of(to))
                                                           : Term{};
    }
  }

  void step(Terms& terms, const Instruction& instruction) const {
    constexpr unsigned kCallerSaved = 0x0FC7;
    const Operand& to = instruction.operand[0];
    const int target = instruction.operand_count != 0 && to.written ? location_of(to) : Term::kNone;
    // A narrower write to a register keeps the rest of it.
    const bool is_whole = target != Term::kNone && (to.is_memory() || to.size >= 4);
    const Term result = is_whole ? result_of(terms, instruction) : Term{};
    const bool leaves_code = instruction.is_call() || instruction.flow >= x86::Flow::kSyscall;
    for (unsigned written = instruction.gprs_written() | (leaves_code ? kCallerSaved : 0); written != 0;
         written &= written - 1)
      terms[std::countr_zero(written)] = {};
    if (const Operand* memory = instruction.memory_operand();
        memory != nullptr && memory->written && memory->is_based_on(x86::kRbp)) {
      for (std::size_t slot = x86::kGprCount; slot < terms.size(); ++slot) {
        const Location& location = locations_[slot];
        if (location.offset < memory->value + memory->size && memory->value < location.offset + location.size)
          terms[slot] = {};
      }
    }
    if (is_whole) terms[target] = to.size < 8 ? narrowed(result) : result;
    // A walk is bound again whenever the stack pointer differs.
    terms[x86::kRsp] = Term::of_location(x86::kRsp);
  }

  static bool merge_into(Terms& known, const Terms& more) {
    if (known.empty()) return known = more, true;
    bool has_changed = false;
    for (std::size_t location = 0; location < known.size(); ++location) {
      const Term term = merged(known[location], more[location], static_cast<int>(location));
      has_changed |= std::exchange(known[location], term) != term;
    }
    return has_changed;
  }

  // Finds the values at the start of each block, and sorts the locations by what a round does to them.
  bool solve() {
    constexpr int kMostRounds = 16;
    constexpr std::size_t kMostBlocks = 400;
    if (loop_.blocks.size() > kMostBlocks) return false;
    at_start_.resize(loop_.blocks.size());
    for (std::size_t location = 0; location < locations_.size(); ++location)
      at_start_.front().push_back(Term::of_location(static_cast<int>(location)));
    std::vector<bool> is_pending(loop_.blocks.size());
    is_pending.front() = true;
    Terms at_end;
    for (int round = 0; std::ranges::count(is_pending, true) != 0; ++round) {
      if (round == kMostRounds) return false;
      for (std::size_t position = 0; position < loop_.blocks.size(); ++position) {
        if (!is_pending[position]) continue;
        is_pending[position] = false;
        const FunctionCode::Block& block = function_.blocks[loop_.blocks[position]];
        Terms terms = at_start_[position];
        for (const Instruction& instruction : function_.instructions_of(block)) step(terms, instruction);
        for (const std::uint32_t successor : block.successors) {
          const auto next = position_of(successor);
          if (next && merge_into(*next == 0 ? at_end : at_start_[*next], terms) && *next != 0)
            is_pending[*next] = true;
        }
      }
    }
    for (std::size_t location = 0; location < at_end.size(); ++location) {
      const Term& term = at_end[location];
      if (term.is_known && term.copy_of == static_cast<int>(location))
        (term.constant != 0 || term.constant_varies ? stepping_ : invariant_) |= 1ULL << location;
    }
    return stepping_ != 0;
  }

  // Of accesses that differ by a constant, the lowest and the highest stand for all.
  std::vector<Candidate> candidates_in(std::uint32_t block) const {
    std::vector<Candidate> all;
    Terms terms = at_start_[*position_of(block)];
    if (terms.empty()) return all;
    for (const Instruction& instruction : function_.instructions_of(function_.blocks[block])) {
      const Operand* memory = instruction.memory_operand();
      if (memory != nullptr && !instruction.address32 && !instruction.is_string() &&
          (memory->read || memory->written) &&
          x86::access_of(instruction, *memory).shape == x86::Access::Shape::kWhole) {
        const Term address = address_term(terms, *memory);
        if (address.is_known && (address.linear & stepping_) != 0 &&
            (address.linear & ~(stepping_ | invariant_)) == 0 && (address.other & ~invariant_) == 0)
          all.push_back({instruction.pc, address, memory->written});
      }
      step(terms, instruction);
    }
    std::vector<Candidate> chosen;
    for (const Candidate& candidate : all) {
      bool is_lowest = true, is_highest = true;
      for (const Candidate& other : all) {
        if (other.address.form != candidate.address.form || other.is_write != candidate.is_write) continue;
        const auto order = std::pair(other.address.constant, other.pc) <=>
                           std::pair(candidate.address.constant, candidate.pc);
        is_lowest &= order >= 0;
        is_highest &= other.address.constant < candidate.address.constant ||
                      (other.address.constant == candidate.address.constant && order >= 0);
      }
      // What counts from the frame, or from nothing, may be in several arrays.
      const bool is_direct = (candidate.address.bases & ~(1ULL << x86::kRsp | 1ULL << x86::kRbp)) == 0;
      if (is_lowest || is_highest || (is_direct && function_.seems_unoptimised)) chosen.push_back(candidate);
    }
    return chosen;
  }

  const FunctionCode& function_;
  const CheckedModule& module_;
  const FunctionCode::Loop& loop_;
  std::vector<Location> locations_;
  std::vector<Terms> at_start_;  // by position in the loop; empty until it is reached
  std::uint64_t invariant_ = 0, stepping_ = 0;
  bool calls_ = false;
};

}  // namespace

std::vector<std::int64_t> exposed_offsets(const FunctionCode& function) {
  std::vector<std::int64_t> offsets;
  for (const Instruction& instruction : function.instructions) {
    for (const Operand& operand : instruction.operands()) {
      if (operand.has_address() && operand.reg.is(x86::kRbp) && (operand.index || !operand.is_memory()))
        offsets.push_back(operand.value);
    }
  }
  std::ranges::sort(offsets);
  return offsets;
}

std::vector<Walk> find_walks(const FunctionCode& function, const CheckedModule& module,
                             const SlotTest& is_private) {
  std::vector<Walk> walks;
  for (const FunctionCode::Loop& loop : function.loops())
    LoopAnalysis(function, module, loop, is_private).add_walks(walks);
  return walks;
}

}  // namespace mylna::memcheck::bounds
