#include "tools/memcheck/bounds/analysis/unoptimised.h"

#include <algorithm>
#include <map>
#include <set>

#include "guest/memory.h"
#include "tools/memcheck/bounds/objects/checked_modules.h"
#include "x86/accesses.h"

namespace mylna::memcheck::bounds {
namespace {

// What a register holds, within one block.
struct Held {
  enum class Root : std::uint8_t { kNone, kFrame, kGlobal };

  Root root = Root::kNone;
  // From the root. Without one, it is what a lea has just added: gcc begins a frame address that way.
  std::int64_t offset = 0;
  bool has_unknown_offset = false;  // a constant has been added, to the index or to the address
  bool is_indexed = false;
  bool is_narrow = false;  // the value, or with a root all of its indexes
  bool is_by_accessor = false;
  std::uint32_t load = 0;            // numbers the loaded value that it is a copy of
  std::optional<std::int64_t> slot;  // of the frame, whose pointer it is based on
};

class PlainReader {
 public:
  PlainReader(const FunctionCode& function, CheckedModule& module) : function_(function), module_(module) {}

  PlainAccesses read() {
    for (const FunctionCode::Block& block : function_.blocks) {
      held_ = {};
      for (const x86::Instruction& instruction : function_.instructions_of(block)) {
        held_[x86::kRbp] = {Held::Root::kFrame};
        note_access(instruction);
        step(instruction);
      }
      end_runs();
    }
    for (const auto& [pc, slot] : pointer_uses_) {
      for (const std::int64_t target : targets_[slot]) found_.local_pointer_uses.push_back({pc, target});
    }
    return std::move(found_);
  }

 private:
  struct Run {
    Address pc;
    std::int64_t first, lowest, end;
    int count;
  };

  Held constant(std::int64_t value) const {
    if (!module_.module.range.contains(value)) return {.is_narrow = true};
    return {Held::Root::kGlobal, value};
  }

  static Held added(const Held& a, const Held& b) {
    if (a.root != Held::Root::kNone && b.root != Held::Root::kNone) return {};
    if (b.root != Held::Root::kNone) return added(b, a);
    if (a.root == Held::Root::kNone) return {.slot = a.slot ? a.slot : b.slot};
    Held sum = a;
    sum.is_narrow = b.is_narrow && (a.is_narrow || !a.is_indexed);
    sum.is_indexed = true;
    return sum;
  }

  Held address_held(const x86::Operand& operand) const {
    if (operand.segment != x86::Segment::kFlat || (operand.index && !operand.index.is_gpr())) return {};
    Held address = constant(operand.value);
    const bool is_global = address.root != Held::Root::kNone;
    if (operand.reg)
      address = is_global ? added(address, held_[operand.reg.index]) : held_[operand.reg.index];
    if (operand.index) {
      const Held& index = held_[operand.index.index];
      address = added(address, operand.scale == 1 ? index : Held{.is_narrow = index.is_narrow});
    }
    if (!is_global) address.offset = (address.root != Held::Root::kNone ? address.offset : 0) + operand.value;
    address.load = 0;
    return address;
  }

  Held loaded(const x86::Operand& from) {
    if (from.is_immediate()) return constant(from.value);
    if (from.is(x86::RegisterClass::kGpr) &&
        (from.size == 8 || held_[from.reg.index].root == Held::Root::kGlobal))
      return held_[from.reg.index];
    if (from.size < 8 || !from.is_memory()) return {.is_narrow = true};
    if (from.is_absolute() && module_.is_offset_table(from.value))
      return constant(guest::read<std::int64_t>(from.value).value_or(0));
    return {.load = ++loads_, .slot = from.is_based_on(x86::kRbp) ? std::optional(from.value) : std::nullopt};
  }

  Held result_of(const x86::Instruction& instruction) {
    const x86::Operand& from = instruction.operand[1];
    Held old = held_[instruction.operand[0].reg.index];
    const bool is_wide = instruction.operand[0].size == 8;
    switch (instruction.mnemonic) {
      case ZYDIS_MNEMONIC_MOV: return loaded(from);
      case ZYDIS_MNEMONIC_LEA: return is_wide ? address_held(from) : Held{.is_narrow = true};
      case ZYDIS_MNEMONIC_SHL: return {.is_narrow = old.is_narrow};
      case ZYDIS_MNEMONIC_IMUL:
        return {.is_narrow =
                    from.is_register() && held_[from.reg.index].is_narrow && instruction.operand_count == 3};
      case ZYDIS_MNEMONIC_ADD:
      case ZYDIS_MNEMONIC_SUB:
        if (!is_wide) return {.is_narrow = true};
        if (from.is_immediate() && old.root != Held::Root::kNone) {
          old.offset += instruction.mnemonic == ZYDIS_MNEMONIC_ADD ? from.value : -from.value;
          return old;
        }
        if (instruction.mnemonic == ZYDIS_MNEMONIC_ADD && from.is(x86::kRbp)) {
          if (old.root != Held::Root::kNone || old.has_unknown_offset) return {};
          return {.root = Held::Root::kFrame, .offset = old.offset, .is_indexed = true};
        }
        if (from.is_immediate() && constant(from.value).root == Held::Root::kNone)
          return {.has_unknown_offset = true, .slot = old.slot};
        return instruction.mnemonic == ZYDIS_MNEMONIC_ADD ? added(old, loaded(from)) : Held{};
      default:
        return {.is_narrow = !is_wide || instruction.mnemonic == ZYDIS_MNEMONIC_MOVSXD ||
                             instruction.mnemonic == ZYDIS_MNEMONIC_CDQE ||
                             instruction.mnemonic == ZYDIS_MNEMONIC_MOVSX ||
                             instruction.mnemonic == ZYDIS_MNEMONIC_MOVZX};
    }
  }

  void step(const x86::Instruction& instruction) {
    const x86::Operand &to = instruction.operand[0], &from = instruction.operand[1];
    if (instruction.mnemonic == ZYDIS_MNEMONIC_MOV && to.is_memory() && to.is_based_on(x86::kRbp) &&
        from.is(x86::RegisterClass::kGpr) && from.size == 8 &&
        held_[from.reg.index].root == Held::Root::kFrame)
      targets_[to.value].insert(held_[from.reg.index].offset);
    if (instruction.is_call() || instruction.flow >= x86::Flow::kSyscall) {
      Held element = held_[x86::kRdi];
      const bool selects = instruction.flow == x86::Flow::kCall && element.root != Held::Root::kNone &&
                           (!element.is_indexed || element.is_by_accessor) &&
                           module_.is_accessor(instruction.target());
      element.is_indexed = element.is_by_accessor = true;
      for (const x86::Gpr gpr :
           {x86::kRcx, x86::kRdx, x86::kRsi, x86::kRdi, x86::kR8, x86::kR9, x86::kR10, x86::kR11})
        held_[gpr] = {};
      held_[x86::kRax] = selects ? element : Held{};
      return end_runs();
    }
    const bool has_result =
        instruction.operand_count != 0 && to.written && to.is(x86::RegisterClass::kGpr) && to.size >= 4;
    const Held result = has_result ? result_of(instruction) : Held{};
    for (int gpr = 0; gpr < x86::kGprCount; ++gpr) {
      if (instruction.writes(x86::Gpr(gpr))) held_[gpr] = {};
    }
    if (has_result && !to.is(x86::kRsp)) held_[to.reg.index] = result;
  }

  void note_access(const x86::Instruction& instruction) {
    const x86::Operand* memory = instruction.memory_operand();
    if (memory == nullptr || instruction.address32 || instruction.is_string() ||
        memory->segment != x86::Segment::kFlat ||
        x86::access_of(instruction, *memory).shape != x86::Access::Shape::kWhole)
      return;
    const Held address = address_held(*memory);
    if (address.root != Held::Root::kNone && address.is_indexed) {
      found_.indexed.push_back({instruction.pc, address.root == Held::Root::kFrame, address.offset,
                                address.is_narrow, address.is_by_accessor});
    }
    if (address.slot) pointer_uses_.emplace_back(instruction.pc, *address.slot);
    const std::uint32_t load = memory->reg && !memory->index ? held_[memory->reg.index].load : 0;
    if (load == 0) return;
    const std::int64_t start = memory->value, end = start + memory->size;
    Run& run =
        runs_.try_emplace({load, memory->written}, Run{instruction.pc, start, start, end, 0}).first->second;
    run = {run.pc, run.first, std::min(run.lowest, start), std::max(run.end, end), run.count + 1};
  }

  // Shorter ones are mostly assignments of small structures, which are too many to be worth it.
  void end_runs() {
    constexpr std::int64_t kShortestRun = 32;
    for (const auto& [key, run] : runs_) {
      if (run.count > 1 && run.end - run.lowest >= kShortestRun)
        found_.runs.push_back(
            {run.pc, run.lowest - run.first, static_cast<std::uint64_t>(run.end - run.lowest), key.second});
    }
    runs_.clear();
  }

  const FunctionCode& function_;
  CheckedModule& module_;
  std::array<Held, x86::kGprCount> held_;
  std::uint32_t loads_ = 0;
  std::map<std::pair<std::uint32_t, bool>, Run> runs_;  // by the load of the pointer, and whether they write
  std::map<std::int64_t, std::set<std::int64_t>> targets_;  // by slot
  std::vector<std::pair<Address, std::int64_t>> pointer_uses_;
  PlainAccesses found_;
};

}  // namespace

PlainAccesses find_plain_accesses(const FunctionCode& function, CheckedModule& module) {
  return PlainReader(function, module).read();
}

}  // namespace mylna::memcheck::bounds
