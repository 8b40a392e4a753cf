#pragma once

#include "tool/block_builder.h"
#include "tools/callgrind/recorder.h"

namespace mylna::callgrind {

// A field of the running thread's ThreadArea, or a slot of its first plane, as an operand.
#define MYLNA_AREA(field) ::mylna::x86::segment_slot(::mylna::x86::reg::gs, offsetof(ThreadArea, field))
inline x86::Mem first_plane(Slot slot) { return x86::segment_slot(x86::reg::gs, slot * sizeof(Count)); }

// Splits blocks into runs, and emits the code that counts or traces them.
class Instrumenter {
 public:
  explicit Instrumenter(Shared& shared) : shared_(shared), settings_(shared.settings) {}

  // Under the translator's lock.
  bool ends_function(const x86::Instruction& instruction);
  void instrument(tool::BlockBuilder& block);
  void forget_host_code() { placements_.clear(); }

  // Takes back what was counted ahead of a fault.
  void abandon(guest::Thread& thread, Address host_pc);

 private:
  using Instructions = std::span<const x86::Instruction>;
  // They hold the trace's end and an address, from a run's start to its last instruction.
  using TraceRegisters = std::array<x86::Gpr, 2>;
  struct Placement {
    Range host;
    const Run* run;
    TraceRegisters registers;
    bool counts_rounds = false;  // in the first register
  };

  Function& function_at(Address pc);
  std::size_t run_length(Instructions rest, TraceRegisters& registers) const;
  Instructions skipped_stub(const x86::Instruction& branch, std::array<x86::Instruction, 2>& room);
  void emit_run(tool::BlockBuilder& block, Function& function, Instructions instructions,
                TraceRegisters registers);
  bool emit_closed_loop(tool::BlockBuilder& block, Function& function);
  void emit_count(tool::BlockBuilder& block, const Function& function, Slot slot, bool flags_live,
                  std::optional<x86::Gpr> dead = std::nullopt);
  void emit_repeat(tool::BlockBuilder& block, const Run& run, const x86::Instruction& instruction);
  bool needs_plane(const Function& function) const {
    return settings_.call_graph && (function.has_contexts || !settings_.inline_calls);
  }

  Shared& shared_;
  const Settings& settings_;
  Function* last_function_ = nullptr;
  std::uint64_t known_removals_ = 0;
  std::mutex placements_mutex_;
  std::deque<Placement> placements_;  // ascending
};

}  // namespace mylna::callgrind
