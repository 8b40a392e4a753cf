#include "tools/callgrind/instrumenter.h"

#include <algorithm>
#include <bit>

#include "guest/borrowing.h"
#include "guest/memory.h"
#include "tools/callgrind/call_code.h"
#include "tools/callgrind/runs.h"

namespace mylna::callgrind {
namespace {

using tool::BlockBuilder;
using x86::Flow;
using x86::Instruction;
namespace reg = x86::reg;

struct Repeat {
  const Run* run;
  Instruction instruction;
};

void on_repeat(guest::Thread& thread, const tool::Site& site) {
  const auto& [run, instruction] = site.data_as<Repeat>();
  Recorder::of(thread).finish_repeat(*run, instruction, false);
}

void on_full_trace(guest::Thread& thread, const tool::Site& site) {
  Recorder& recorder = Recorder::of(thread);
  recorder.catch_up();
  if (!recorder.requests.empty()) thread.redirect(site.pc);
}

bool decode_guest(Address pc, Instruction& instruction) {
  std::array<std::uint8_t, x86::kMaxInstructionLength> bytes{};
  std::size_t size = bytes.size();
  if (!guest::copy_in(bytes.data(), pc, size)) {
    size = page_up(pc) - pc;
    if (size > bytes.size() || !guest::copy_in(bytes.data(), pc, size)) return false;
  }
  return x86::decode({bytes.data(), size}, pc, instruction);
}

// A register that the run overwrites before it reads it. If a fault may come first, the old value must also
// be of no use to the catcher of an exception, which gets only the registers that calls preserve.
std::optional<x86::Gpr> dead_register(std::span<const Instruction> run) {
  constexpr unsigned kPreserved = 1U << x86::kRbx | 1U << x86::kRbp | 0xFU << x86::kR12;
  unsigned excluded = 1U << x86::kRsp;
  for (const Instruction& instruction : run) {
    const x86::Operand &to = instruction.operand[0], &from = instruction.operand[1];
    if (&instruction != run.data() || instruction.memory_operand() != nullptr) excluded |= kPreserved;
    bool overwrites = false;
    switch (instruction.mnemonic) {
      case ZYDIS_MNEMONIC_MOV:
      case ZYDIS_MNEMONIC_MOVZX:
      case ZYDIS_MNEMONIC_MOVSX:
      case ZYDIS_MNEMONIC_MOVSXD:
      case ZYDIS_MNEMONIC_LEA:
        overwrites = !(from.reg.is_gpr() && from.reg.index == to.reg.index) && from.index != to.reg;
        break;
      case ZYDIS_MNEMONIC_XOR: overwrites = from.is_register() && from.reg == to.reg; break;
      default: break;
    }
    if (overwrites && to.is(x86::RegisterClass::kGpr) && to.size >= 4 && (excluded >> to.reg.index & 1) == 0)
      return x86::Gpr(to.reg.index);
    excluded |= instruction.gprs_used();
  }
  return std::nullopt;
}

x86::Mem trace_spill(int index) { return x86::resized(MYLNA_AREA(trace_spill), 8, 8 * index); }

x86::Mem trace_word(x86::Gpr end, int offset) {
  x86::Mem word = x86::at(end, offset);
  word.setSegment(reg::gs);
  return word;
}

void emit_trace_check(BlockBuilder& block) {
  if (block.flags_live_before(block.instructions().front())) block.save_flags();
  x86::HostCode back = nullptr;
  block.code().cmp(MYLNA_AREA(trace_end), offsetof(ThreadArea, trace) + 8 * ThreadArea::kTraceWords);
  block.code().jump_if(x86::Condition::kAbove, block.out_of_line([&] {
    block.call_helper(on_full_trace);
    back = block.code().jump(block.code().here());
  }));
  block.restore_flags();
  x86::Emitter::set_target(back, block.code().here());
}

// Writes the addresses that an instruction uses, from `offset` on, and returns the next offset.
int emit_addresses(BlockBuilder& block, const Instruction& instruction, std::array<x86::Gpr, 2> registers,
                   int offset) {
  if (repeats(instruction)) return offset;
  const MemoryUses uses(instruction);
  for (const x86::Operand& operand : uses.operands()) {
    const x86::Mem word = trace_word(registers[0], std::exchange(offset, offset + 8));
    if (!is_plain(operand, instruction)) {
      block.code().lea(x86::gpr(registers[1]),
                       block.address_of(instruction, operand, 1U << registers[0] | 1U << registers[1]));
      block.code().mov(word, x86::gpr(registers[1]));
      block.restore_gprs();
    } else if (operand.reg) {
      block.code().mov(word, x86::gpr(operand.reg.index));
    } else {
      block.code().mov(word, 0);
    }
  }
  return offset;
}

bool computes_addresses(const Instruction& instruction) {
  const auto operands = instruction.operands();
  return std::any_of(operands.begin(), operands.end(), [&](const x86::Operand& operand) {
    return operand.is_memory() && !is_plain(operand, instruction);
  });
}

}  // namespace

Function& Instrumenter::function_at(Address pc) {
  if (last_function_ == nullptr || last_function_->module == nullptr || !last_function_->range.contains(pc) ||
      known_removals_ != shared_.code.removals()) {
    known_removals_ = shared_.code.removals();
    last_function_ = &shared_.code.function_at(pc);
  }
  return *last_function_;
}

bool Instrumenter::ends_function(const Instruction& instruction) {
  return instruction.next() >= function_at(instruction.pc).range.end;
}

std::size_t Instrumenter::run_length(Instructions rest, TraceRegisters& registers) const {
  // The engine takes its own scratch registers from the lower ones.
  unsigned free = 0xFFFF & ~(1U << x86::kRsp | guest::borrowed_registers());
  std::size_t length = 0;
  bool needs_two = false;
  for (const Instruction& instruction : rest) {
    if (settings_.traced) {
      const bool is_frame_operation =
          instruction.mnemonic == ZYDIS_MNEMONIC_LEAVE || instruction.mnemonic == ZYDIS_MNEMONIC_ENTER;
      const unsigned left = free & ~instruction.gprs_used() & ~(is_frame_operation ? 1U << x86::kRbp : 0);
      if (std::popcount(left) < 2) break;
      free = left;
      needs_two |= settings_.options.cache_sim && computes_addresses(instruction);
    }
    ++length;
    if (instruction.flow != Flow::kNext || repeats(instruction)) break;
  }
  registers[0] = x86::Gpr(std::bit_width(free) - 1);
  registers[1] = needs_two ? x86::Gpr(std::bit_width(free & ~(1U << registers[0])) - 1) : registers[0];
  return length;
}

// A call of a PLT stub becomes a call through the stub's slot, and the stub's instructions count as the
// call's.
Instrumenter::Instructions Instrumenter::skipped_stub(const Instruction& branch,
                                                      std::array<Instruction, 2>& room) {
  // A block with no backward branch lacks the poll that the stub's jump would have had.
  if (branch.flow != Flow::kCall && (branch.flow != Flow::kJump || branch.target() > branch.pc)) return {};
  const Function& callee = shared_.code.function_at(branch.target());
  if (!callee.is_plt || !callee.skipped || !decode_guest(branch.target(), room[0])) return {};
  const std::size_t count = room[0].mnemonic == ZYDIS_MNEMONIC_ENDBR64 ? 2 : 1;
  if (count == 2 && !decode_guest(room[0].next(), room[1])) return {};
  const Instruction& jump = room[count - 1];
  if (jump.flow != Flow::kIndirectJump || !jump.operand[0].rip_relative) return {};
  return std::span(room).first(count);
}

void Instrumenter::instrument(BlockBuilder& block) {
  block.enter();
  Instructions rest = block.instructions();
  Function& function = function_at(rest.front().pc);
  if (settings_.traced) emit_trace_check(block);
  if (emit_closed_loop(block, function)) rest = {};
  while (!rest.empty()) {
    TraceRegisters registers{};
    const std::size_t length = run_length(rest, registers);
    emit_run(block, function, rest.first(length), registers);
    rest = rest.subspan(length);
  }
  const Instruction& last = block.instructions().back();
  if (settings_.call_graph && last.falls_through() && last.next() >= function.range.end)
    CallCode(shared_, block, function).emit_fall_through(last);
}

// Its rounds are counted in a register: a store to a counter would keep the loop's own stores from merging.
bool Instrumenter::emit_closed_loop(BlockBuilder& block, Function& function) {
  if (settings_.traced || settings_.options.collect_jumps || !block.is_closed_loop()) return false;
  const Instructions loop = block.instructions();
  unsigned free = 0xFFFF & ~(1U << x86::kRsp | 1U << x86::kRbp | guest::borrowed_registers());
  for (const Instruction& instruction : loop) free &= ~instruction.gprs_used();
  if (free == 0) return false;
  const auto rounds = x86::Gpr(std::bit_width(free) - 1);
  const Run& run = shared_.code.run(function, loop, {});

  x86::Emitter& code = block.code();
  code.mov(trace_spill(0), x86::gpr(rounds));
  code.mov(x86::gpr(rounds, 4), 0);
  code.align_loop();
  x86::HostCode top = code.here();
  code.lea(x86::gpr(rounds), x86::at(rounds, 1));
  for (const Instruction& instruction : loop.first(loop.size() - 1)) {
    block.begin(instruction);
    block.emit_guest(instruction);
  }
  block.begin(loop.back());
  code.jump_if(loop.back().condition, top);
  const Range host{address_of(top), address_of(code.here())};

  if (block.flags_live_after(loop.back())) block.save_flags();
  x86::Mem counter = first_plane(run.slot);
  if (needs_plane(function)) {
    const x86::Gpr plane = block.spill_any(1U << rounds);
    code.mov(x86::gpr(plane), MYLNA_AREA(plane));
    counter = x86::at(plane, run.slot * sizeof(Count));
  }
  code.add(counter, x86::gpr(rounds));
  if (settings_.call_graph) {
    code.imul(x86::gpr(rounds), x86::gpr(rounds), run.steps.size());
    block.add_ticks(rounds);
  }
  block.restore_all();
  code.mov(x86::gpr(rounds), trace_spill(0));
  const std::lock_guard lock(placements_mutex_);
  placements_.push_back({host, &run, {rounds, rounds}, true});
  return true;
}

void Instrumenter::emit_count(BlockBuilder& block, const Function& function, Slot slot, bool flags_live,
                              std::optional<x86::Gpr> dead) {
  x86::Emitter& code = block.code();
  const auto add_one = [&](const x86::Mem& counter, x86::Gpr scratch) {
    if (!flags_live) return void(code.add(counter, 1));
    code.mov(x86::gpr(scratch), counter);
    code.lea(x86::gpr(scratch), x86::at(scratch, 1));
    code.mov(counter, x86::gpr(scratch));
  };
  const auto take = [&](std::uint16_t avoid) {
    return dead && (avoid >> *dead & 1) == 0 ? *dead : block.spill_any(avoid);
  };
  if (needs_plane(function)) {
    const x86::Gpr plane = take(0);
    code.mov(x86::gpr(plane), MYLNA_AREA(plane));
    add_one(x86::at(plane, slot * sizeof(Count)), flags_live ? take(1U << plane) : plane);
  } else {
    add_one(first_plane(slot), flags_live ? take(0) : x86::kRax);
  }
  block.restore_gprs();
}

void Instrumenter::emit_repeat(BlockBuilder& block, const Run& run, const Instruction& instruction) {
  x86::Emitter& code = block.code();
  code.mov(MYLNA_AREA(repeat_count), reg::rcx);
  block.emit_guest(instruction);
  if (settings_.traced || instruction.address32 || (instruction.flags_touched & x86::kZero) != 0)
    return block.call_helper(on_repeat, block.keep(Repeat{&run, instruction}));
  if (block.flags_live_after(instruction)) block.save_flags();
  block.spill(x86::kRdx);
  code.mov(reg::rcx, MYLNA_AREA(repeat_count));
  code.mov(reg::rdx, MYLNA_AREA(plane));
  code.add(needs_plane(*run.function) ? x86::at(x86::kRdx, (run.slot + Run::kRepetitions) * sizeof(Count))
                                      : first_plane(run.slot + Run::kRepetitions),
           reg::rcx);
  block.add_ticks(x86::kRcx);
  code.mov(reg::ecx, 0);  // as the instruction left it
  block.restore_all();
}

void Instrumenter::emit_run(BlockBuilder& block, Function& function, Instructions instructions,
                            TraceRegisters registers) {
  x86::Emitter& code = block.code();
  const Instruction& last = instructions.back();
  std::array<Instruction, 2> room;
  const Instructions stub = settings_.call_graph ? skipped_stub(last, room) : Instructions();
  const Run& run = shared_.code.run(function, instructions, stub);
  const int spills = !settings_.traced ? 0 : registers[0] == registers[1] ? 1 : 2;

  block.begin(instructions.front());
  int offset = -static_cast<int>(run.accesses.size() * sizeof(Count));
  if (settings_.traced) {
    for (int index = 0; index < spills; ++index) code.mov(trace_spill(index), x86::gpr(registers[index]));
    const x86::Gp end = x86::gpr(registers[0]);
    code.mov(end, MYLNA_AREA(trace_end));
    code.mov(trace_word(registers[0], 0), shared_.code.records().offset_of(&run));
    code.lea(end, x86::at(registers[0], 8 - offset));
    code.mov(MYLNA_AREA(trace_end), end);
  } else {
    const bool flags_live = block.flags_live_before(instructions.front());
    const bool wants_register =
        (function.has_contexts || flags_live) && function.module != nullptr && !block.is_changeable();
    emit_count(block, function, run.slot, flags_live,
               wants_register ? dead_register(instructions) : std::nullopt);
    if (settings_.call_graph) block.add_ticks(static_cast<int>(run.steps.size()), flags_live);
  }
  const Address start = address_of(code.here());
  for (const Instruction& instruction : instructions) {
    if (&instruction != instructions.data()) block.begin(instruction);
    if (settings_.options.cache_sim) offset = emit_addresses(block, instruction, registers, offset);
    if (&instruction != &last) block.emit_guest(instruction);
  }
  if (settings_.options.cache_sim && !stub.empty()) emit_addresses(block, stub.back(), registers, offset);
  for (int index = 0; index < spills; ++index) code.mov(x86::gpr(registers[index]), trace_spill(index));

  if (repeats(last)) {
    emit_repeat(block, run, last);
  } else if (settings_.call_graph && last.flow != Flow::kNext) {
    CallCode(shared_, block, function).emit_transfer(last, stub.empty() ? nullptr : &stub.back());
  } else {
    block.emit_guest(last);
  }
  if (run.ending == Run::Ending::kBranch && settings_.options.collect_jumps)
    emit_count(block, function, run.slot + Run::kNotTaken, block.flags_live_after(last));
  const std::lock_guard lock(placements_mutex_);
  placements_.push_back({{start, address_of(code.here())}, &run, registers});
}

void Instrumenter::abandon(guest::Thread& thread, Address host_pc) {
  std::unique_lock lock(placements_mutex_);
  const auto found = std::upper_bound(placements_.begin(), placements_.end(), host_pc,
                                      [](Address pc, const Placement& each) { return pc < each.host.end; });
  if (found == placements_.end() || !found->host.contains(host_pc)) return;
  const auto [host, run, registers, counts_rounds] = *found;
  lock.unlock();

  const Address pc = thread.regs.rip;
  if (pc > run->last) return;  // a trap, which comes after its instruction
  Recorder& recorder = Recorder::of(thread);
  if (settings_.traced && pc != run->last) {
    thread.gpr(registers[1]) = recorder.area().trace_spill[1];
    thread.gpr(registers[0]) = recorder.area().trace_spill[0];
  }
  if (counts_rounds) {
    const Count rounds = std::exchange(thread.gpr(registers[0]), recorder.area().trace_spill[0]);
    (needs_plane(*run->function) ? recorder.area().plane : recorder.first_plane())[run->slot] += rounds;
    thread.ticks[0] += rounds * run->steps.size();
  }
  recorder.abandon(*run);
  Instruction instruction;
  if (run->ending == Run::Ending::kRepeat && pc == run->last && decode_guest(pc, instruction))
    recorder.finish_repeat(*run, instruction, true);
}

}  // namespace mylna::callgrind
