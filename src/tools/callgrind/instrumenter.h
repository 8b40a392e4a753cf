#pragma once

#include "ir/region.h"
#include "tools/callgrind/recorder.h"

namespace mylna::callgrind {

// A field of the running thread's ThreadArea, or a slot of its first plane, as an operand.
#define MYLNA_AREA(field) ::mylna::ir::slot(::mylna::ir::Space::kSegment, offsetof(ThreadArea, field))
constexpr ir::Value first_plane(Slot slot) {
  return ir::slot(ir::Space::kSegment, static_cast<std::int64_t>(slot * sizeof(Count)));
}
constexpr ir::Value in_plane(ir::Value plane, Slot slot) {
  return ir::memory_at(plane, static_cast<std::int64_t>(slot * sizeof(Count)));
}

// Splits blocks into runs, and adds the code that counts or traces them.
class Instrumenter {
 public:
  explicit Instrumenter(Shared& shared) : shared_(shared), settings_(shared.settings) {}

  // Under the translator's lock.
  bool ends_function(const x86::Instruction& instruction);
  void instrument(ir::Region& region);

  // Takes back what was counted ahead of a fault.
  void abandon(guest::Thread& thread, const tool::Abandoned& where);

 private:
  using Instructions = std::span<const x86::Instruction>;

  Function& function_at(Address pc);
  Instructions skipped_stub(const x86::Instruction& branch, std::array<x86::Instruction, 2>& room);
  void add_block(ir::Region& region, ir::Block block);
  void add_run(ir::Region& region, Function& function, Instructions instructions);
  void add_trace(ir::Region& region, const Run& run, Instructions instructions, Instructions stub);
  bool add_closed_loop(ir::Region& region, Function& function);
  void add_count(ir::Sequence& code, const Function& function, Slot slot, ir::Value amount) const;
  void add_repeat(ir::Region& region, const Run& run, const x86::Instruction& instruction);
  bool needs_plane(const Function& function) const {
    return settings_.call_graph && (function.has_contexts || !settings_.inline_calls);
  }

  Shared& shared_;
  const Settings& settings_;
  Function* last_function_ = nullptr;
  std::uint64_t known_removals_ = 0;
};

}  // namespace mylna::callgrind
