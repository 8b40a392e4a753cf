#include "tools/callgrind/instrumenter.h"

#include <algorithm>

#include "guest/memory.h"
#include "tools/callgrind/call_code.h"
#include "tools/callgrind/runs.h"

namespace mylna::callgrind {
namespace {

using x86::Flow;
using x86::Instruction;

struct Repeat {
  const Run* run;
  Instruction instruction;
};

// The note of a closed loop is its run's address plus this.
constexpr Address kCountsRounds = 1;

void on_repeat(tool::LeafCall call, const Repeat& repeat) {
  Recorder::of(call.thread).finish_repeat(*repeat.run, repeat.instruction, false);
}

void on_full_trace(tool::LeafCall call) {
  Recorder& recorder = Recorder::of(call.thread);
  recorder.catch_up();
  if (!recorder.requests.empty()) call.redirect(call.pc);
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

// Counted from the end of the trace.
ir::Value trace_word(int offset) {
  return ir::in_segment(
      ir::memory_at(ir::tool_word(), static_cast<int>(offsetof(ThreadArea, trace)) + offset));
}

// Writes the addresses that an instruction uses, from `offset` on, and returns the next offset.
int add_addresses(ir::Sequence code, const Instruction& instruction, int offset) {
  if (repeats(instruction)) return offset;
  for (const x86::Access& access : x86::Accesses(instruction)) {
    const x86::Register base = access.operand.reg;
    const ir::Value address = !is_plain(access) ? code.address_of(access)
                              : base            ? ir::guest_register(x86::Gpr(base.index))
                                                : ir::Value(0);
    code.move(trace_word(std::exchange(offset, offset + 8)), address);
  }
  return offset;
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

void Instrumenter::instrument(ir::Region& region) {
  if (region.is_closed_loop() && add_closed_loop(region, function_at(region.instructions().front().pc)))
    return;
  for (const ir::Block block : region.blocks()) add_block(region, block);
}

void Instrumenter::add_block(ir::Region& region, ir::Block block) {
  Function& function = function_at(block.front().pc);
  if (settings_.traced) {
    ir::Sequence code = region.before(block.front());
    code.rarely_if(ir::tool_word(), x86::Condition::kAbove, ThreadArea::kTraceWords * sizeof(Count),
                   [&] { code.call<on_full_trace>(); });
  }
  for (Instructions rest = block; !rest.empty();) {
    const auto last = std::find_if(rest.begin(), rest.end() - 1, [](const Instruction& each) {
      return each.flow != Flow::kNext || repeats(each);
    });
    const Instructions run(rest.begin(), last + 1);
    add_run(region, function, run);
    rest = rest.subspan(run.size());
  }
  const Instruction& last = block.back();
  if (settings_.call_graph && last.falls_through() && last.next() >= function.range.end)
    add_fall_through(shared_, region, function, last);
}

// Its rounds are counted in a register: a store to a counter would keep the loop's own stores from merging.
bool Instrumenter::add_closed_loop(ir::Region& region, Function& function) {
  const Instructions loop = region.instructions();
  if (settings_.traced || settings_.options.collect_jumps || loop.back().next() >= function.range.end)
    return false;
  const auto rounds = region.hold();
  if (!rounds) return false;
  const Run& run = shared_.code.run(function, loop, {});
  region.preheader().move(*rounds, 0);
  ir::Sequence round = region.before(loop.front());
  round.note(pointer_to(address_of(&run) + kCountsRounds));
  round.add(*rounds, 1);
  ir::Sequence done = region.after(loop.back());
  add_count(done, function, run.slot, *rounds);
  if (settings_.call_graph) {
    done.multiply(*rounds, static_cast<int>(run.steps.size()));
    done.tick(*rounds);
  }
  return true;
}

void Instrumenter::add_count(ir::Sequence& code, const Function& function, Slot slot,
                             ir::Value amount) const {
  if (!needs_plane(function)) return code.add(first_plane(slot), amount);
  const ir::Value plane = code.temporary();
  code.move(plane, MYLNA_AREA(plane));
  code.add(in_plane(plane, slot), amount);
}

void Instrumenter::add_repeat(ir::Region& region, const Run& run, const Instruction& instruction) {
  region.before(instruction).move(MYLNA_AREA(repeat_count), ir::guest_register(x86::kRcx));
  ir::Sequence code = region.after(instruction);
  if (settings_.traced || instruction.address32 || (instruction.flags_touched & x86::kZero) != 0)
    return code.call<on_repeat>(region.keep(Repeat{&run, instruction}));
  const ir::Value count = code.temporary();
  code.move(count, MYLNA_AREA(repeat_count));
  add_count(code, *run.function, run.slot + Run::kRepetitions, count);
  code.tick(count);
}

void Instrumenter::add_trace(ir::Region& region, const Run& run, Instructions instructions,
                             Instructions stub) {
  int offset = -static_cast<int>(run.accesses.size() * sizeof(Count));
  ir::Sequence code = region.before(instructions.front());
  code.add(ir::tool_word(), 8 - offset);
  code.move(trace_word(offset - 8), shared_.code.records().offset_of(&run));
  code.note(&run);
  if (!settings_.options.cache_sim) return;
  for (const Instruction& instruction : instructions)
    offset = add_addresses(region.before(instruction), instruction, offset);
  if (!stub.empty()) add_addresses(region.before(instructions.back()), stub.back(), offset);
}

void Instrumenter::add_run(ir::Region& region, Function& function, Instructions instructions) {
  const Instruction& last = instructions.back();
  std::array<Instruction, 2> room;
  const Instructions stub = settings_.call_graph ? skipped_stub(last, room) : Instructions();
  const Run& run = shared_.code.run(function, instructions, stub);
  if (settings_.traced) {
    add_trace(region, run, instructions, stub);
  } else {
    ir::Sequence code = region.before(instructions.front());
    add_count(code, function, run.slot, 1);
    if (settings_.call_graph) code.tick(run.steps.size());
    code.note(&run);
  }
  if (repeats(last)) {
    add_repeat(region, run, last);
  } else if (settings_.call_graph && last.flow != Flow::kNext) {
    add_transfer(shared_, region, function, last, stub.empty() ? nullptr : &stub.back());
  }
  if (run.ending == Run::Ending::kBranch && settings_.options.collect_jumps) {
    ir::Sequence code = region.after(last);
    add_count(code, function, run.slot + Run::kNotTaken, 1);
  }
}

void Instrumenter::abandon(guest::Thread& thread, const tool::Abandoned& where) {
  const auto* run = pointer_to<const Run>(address_of(where.note) & ~kCountsRounds);
  const Address pc = thread.regs.rip;
  if (run == nullptr || pc > run->last) return;  // a trap comes after its instruction
  Recorder& recorder = Recorder::of(thread);
  if (run != where.note) {
    (needs_plane(*run->function) ? recorder.area().plane : recorder.first_plane())[run->slot] += where.held;
    thread.ticks[0] += where.held * run->steps.size();
  }
  recorder.abandon(*run);
  Instruction instruction;
  if (run->ending == Run::Ending::kRepeat && pc == run->last && decode_guest(pc, instruction))
    recorder.finish_repeat(*run, instruction, true);
}

}  // namespace mylna::callgrind
