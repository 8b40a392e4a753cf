#include "tools/callgrind/runs.h"

#include <algorithm>

namespace mylna::callgrind {
namespace {

using x86::Flow;
using x86::Instruction;
using x86::Operand;

Run::Ending ending_of(const Instruction& last) {
  if (repeats(last)) return Run::Ending::kRepeat;
  if (last.is_conditional_branch()) return Run::Ending::kBranch;
  if (last.is_indirect_branch()) return Run::Ending::kIndirect;
  return last.flow == Flow::kJump ? Run::Ending::kJump : Run::Ending::kPlain;
}

template <class T>
std::span<const T> copy_to(Arena& arena, const std::vector<T>& items) {
  T* copy = arena.make_array<T>(items.size());
  std::copy(items.begin(), items.end(), copy);
  return {copy, items.size()};
}

// Collects a run's uses of the caches.
class AccessLister {
 public:
  explicit AccessLister(const Settings& settings) : settings_(settings) {}

  void add(const Instruction& instruction, std::uint8_t index, Step& step) {
    // A fetch from the line of the one before is sure to hit, and matters only to the use of that line.
    const Address last_line = (instruction.next() - 1) / settings_.i1.line_size;
    if (last_line != line_ || instruction.pc / settings_.i1.line_size != line_ || settings_.options.cache_use)
      fetches.push_back({instruction.pc, instruction.length, index, false});
    line_ = last_line;

    if (repeats(instruction)) {
      for (const Operand& operand : instruction.operands()) {
        if (operand.is_memory()) ++(operand.written ? step.writes : step.reads);
      }
      return;
    }
    const unsigned largest = std::min(settings_.d1.line_size, settings_.ll.line_size);
    for (const x86::Access& access : x86::Accesses(instruction)) {
      const Operand& operand = access.operand;
      // A read and write of one place counts once: as a write for Callgrind, as a read for Cachegrind.
      const bool atomic = instruction.is_atomic();
      const bool is_write = operand.written && (!operand.read || (settings_.call_graph && !atomic));
      ++(is_write ? step.writes : step.reads);
      if (atomic) ++(settings_.call_graph ? step.writes : step.reads);
      accesses.push_back({static_cast<Address>(is_plain(access) ? operand.value : 0),
                          static_cast<std::uint16_t>(std::clamp<unsigned>(operand.size, 1, largest)), index,
                          is_write});
    }
  }

  std::vector<Access> fetches, accesses;

 private:
  const Settings& settings_;
  Address line_ = ~Address{0};
};

}  // namespace

Run describe_run(std::span<const Instruction> instructions, std::span<const Instruction> stub,
                 const Settings& settings, Arena& arena) {
  const Instruction& last = instructions.back();
  Run run{.pc = instructions.front().pc, .last = last.pc, .end = last.next()};
  run.ending = ending_of(stub.empty() ? last : stub.back());
  if (run.ending == Run::Ending::kBranch || run.ending == Run::Ending::kJump) run.target = last.target();

  const std::span steps(arena.make_array<Step>(instructions.size() + stub.size()),
                        instructions.size() + stub.size());
  AccessLister lister(settings);
  for (std::size_t index = 0; index < steps.size(); ++index) {
    const bool in_stub = index >= instructions.size();
    const Instruction& instruction = in_stub ? stub[index - instructions.size()] : instructions[index];
    Step& step = steps[index];
    step = {static_cast<std::uint16_t>((in_stub ? last.pc : instruction.pc) - run.pc)};
    if (!settings.traced) continue;
    step.conditional = instruction.is_conditional_branch() || repeats(instruction);
    step.indirect = ending_of(instruction) == Run::Ending::kIndirect;
    step.atomic = instruction.is_atomic();
    run.sums.atomics += step.atomic ? 1 : 0;
    if (settings.options.cache_sim) lister.add(instruction, index, step);
    if (repeats(instruction)) continue;
    run.sums.reads += step.reads;
    run.sums.writes += step.writes;
  }
  run.steps = steps;
  run.sums.instructions = steps.size();
  run.fetches = copy_to(arena, lister.fetches);
  run.accesses = copy_to(arena, lister.accesses);
  return run;
}

}  // namespace mylna::callgrind
