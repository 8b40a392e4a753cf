#include "tools/memcheck/instrument/stack_marks.h"

#include "tools/memcheck/checker.h"
#include "tools/memcheck/instrument/shadow_code.h"
#include "tools/memcheck/shadow/shadow.h"

namespace mylna::memcheck {
namespace {

using x86::Condition;
using Kind = x86::StackEffect::Kind;
namespace reg = x86::reg;
constexpr int kRedZoneBytes = guest::kRedZone;

x86::Mem stack_shadow(int offset) { return shadow_of(x86::at(x86::kRsp, offset)); }

// Most threads never leave this part. Its shadow is always filled, which spares them a fault.
Range top_of(Range stack) {
  return {std::max(stack.start, page_down(stack.end) - std::min(stack.size(), 16 * kKiB)), stack.end};
}

// The stacks that the C library has mapped for threads, under the address space's lock.
RangeSet& library_stacks() {
  static auto* const stacks = new RangeSet;
  return *stacks;
}

// The library uses a stack of its own for nothing but another thread. The program may do with one what it
// likes.
bool is_library_stack(Range stack) {
  const guest::AddressSpace& space = checker().process.space;
  const auto lock = space.lock();
  if (!checker().dynamic_linker.empty()) return library_stacks().contains(stack);
  // In a static program, it is the one that begins with its guard.
  const auto bottom = space.find(stack.start);
  return bottom && bottom->kind == guest::Mapping::Kind::kStack && bottom->protection == PROT_NONE;
}

void follow_large_release(guest::Thread& thread, const tool::Site& /*site*/) {
  thread.calls.follow_stack_pointer(thread.previous_sp, thread.sp());
}

// From the previous stack pointer up to the present one, both less `shift`.
void emit_computed_release(tool::BlockBuilder& block, const x86::Instruction& instruction, int shift) {
  constexpr int kLargestInline = 4096;
  x86::Emitter& code = block.code();
  block.restore_vector();
  const bool keeps_flags = block.flags_live_after(instruction);
  if (keeps_flags) block.save_flags();
  block.spill(x86::kRsi);
  const tool::Scratch inside = block.scratch();
  code.mov(reg::rsi, MYLNA_CONTEXT(previous_sp));
  code.sub(reg::rsi, reg::rsp);
  const auto lowered = code.skip_if(Condition::kAboveOrEqual);
  code.cmp(reg::rsi, -kLargestInline);
  x86::HostCode back = nullptr;
  code.jump_if(Condition::kLess, block.out_of_line([&] {
    block.call_helper(follow_large_release);
    back = code.jump(code.here());
  }));
  x86::HostCode loop = code.here();
  code.mov(shadow_of(asmjit::x86::qword_ptr(reg::rsp, reg::rsi, 0, -shift)), -1);
  code.add(reg::rsi, 8);
  code.cmp(reg::rsi, -8);
  code.jump_if(Condition::kLessOrEqual, loop);
  code.land(lowered);
  block.assume(inside);
  block.restore_all();
  x86::Emitter::set_target(back, code.here());
}

}  // namespace

void emit_undefine(tool::BlockBuilder& block, int offset, int size) {
  constexpr int kByWords = 56, kByVectors = 320;
  x86::Emitter& code = block.code();
  if (size <= kByWords) return emit_shadow_fill(block, stack_shadow(offset), size, -1);
  if (size <= kByVectors) {
    // Legacy SSE leaves the upper bits of the register alone.
    const x86::Mem slot = x86::resized(MYLNA_CONTEXT(vector_spill), 16);
    block.restore_vector();
    code.movaps(slot, reg::xmm15);
    code.pcmpeqd(reg::xmm15, reg::xmm15);
    for (int done = 0; done < size; done += 16)
      code.movups(x86::resized(stack_shadow(offset + std::min(done, size - 16)), 16), reg::xmm15);
    code.movaps(reg::xmm15, slot);
    return;
  }
  for (const x86::Gpr used : {x86::kRax, x86::kRcx, x86::kRdi}) block.spill(used);
  code.mov(reg::rdi, guest::kShadowOffset + offset);
  code.lea(reg::rdi, asmjit::x86::ptr(reg::rsp, reg::rdi));
  code.mov(reg::ecx, size);
  code.mov(reg::eax, -1);
  code.rep().stosb();
  block.restore_gprs();
}

void emit_red_zone_note(tool::BlockBuilder& block) {
  block.code().mov(tool::tool_slot(offsetof(ThreadState, red_zone_written), 1), 1);
}

void emit_live_stack_check(tool::BlockBuilder& block, const x86::Mem& memory, bool is_store, x86::Gpr scratch,
                           const std::function<void(Condition)>& fail) {
  x86::Emitter& code = block.code();
  const x86::Gp address = x86::gpr(scratch);
  code.lea(address, memory);
  code.sub(address, reg::rsp);
  const auto above = code.skip_if(Condition::kAboveOrEqual);
  code.cmp(address, -kRedZoneBytes);
  const auto further = code.skip_if(Condition::kLess);
  if (is_store) emit_red_zone_note(block);
  const auto in_red_zone = code.skip_if(Condition::kAlways);
  code.land(further);
  code.add(address, reg::rsp);
  code.cmp(address, MYLNA_CONTEXT(stack_low));
  fail(Condition::kAboveOrEqual);
  code.land(above);
  code.land(in_red_zone);
}

void emit_before_release(tool::BlockBuilder& block, const x86::Instruction& instruction,
                         x86::StackEffect effect) {
  if (instruction.flow == x86::Flow::kReturn) return emit_undefine(block, 0, 8);
  if (effect.kind == Kind::kLeave || effect.kind == Kind::kComputed)
    block.code().mov(MYLNA_CONTEXT(previous_sp), reg::rsp);
}

void emit_after_release(tool::BlockBuilder& block, const x86::Instruction& instruction,
                        x86::StackEffect effect, bool is_final) {
  if (instruction.flow == x86::Flow::kReturn) return;
  // Otherwise what is dropped is the new red zone, and what dies is the far end of the old one.
  const int shift = is_final ? 0 : kRedZoneBytes;
  if (!is_final) emit_red_zone_note(block);
  if (effect.kind == Kind::kLeave || effect.kind == Kind::kComputed)
    return emit_computed_release(block, instruction, shift);
  emit_undefine(block, -effect.bytes - shift, effect.bytes);
}

void emit_red_zone_clearing(tool::BlockBuilder& block, const x86::Instruction& instruction) {
  const x86::Mem written = tool::tool_slot(offsetof(ThreadState, red_zone_written), 1);
  block.restore_vector();
  x86::Emitter& code = block.code();
  const auto clear = [&] {
    code.mov(written, 0);
    // A call's own slot has its shadow already.
    emit_undefine(block, -kRedZoneBytes, instruction.is_call() ? kRedZoneBytes - 8 : kRedZoneBytes);
  };
  if (block.flags_live_before(instruction)) block.save_flags();
  code.cmp(written, 0);
  block.rarely_if(Condition::kNotEqual, clear);
  block.restore_flags();
}

void mark_new_stack(Range stack) {
  shadow::fill({stack.start, top_of(stack).start}, shadow::kUndefined);
  shadow::fill(top_of(stack), shadow::kUndefined);
}

void note_stack_mapping(Range range) {
  const guest::Thread* thread = guest::Thread::current();
  if (thread == nullptr || thread->calls.frames().empty()) return;
  const auto caller = checker().process.modules.find(thread->calls.frames().back().return_address);
  if (caller && (caller->soname.starts_with("libc.so") || caller->soname.starts_with("libpthread.so")))
    library_stacks().add(range);
}

void forget_stack_mapping(Range range) { library_stacks().remove(range); }

void retire_stack(guest::Thread& thread) {
  // The top of the first thread's stack holds the environment.
  const Range home = thread.calls.home();
  if (thread.number == 1 || !home.contains(thread.sp())) return;
  if (is_library_stack(home)) return shadow::fill(home, shadow::kNoAccess);
  // Its last frames would keep blocks reachable.
  shadow::fill(home.clipped_to({thread.sp() - guest::kRedZone, home.end}), shadow::kUndefined);
}

void release_stack(guest::Thread& thread, Range range) {
  range = {range.start - guest::kRedZone, range.end - guest::kRedZone};
  if (!guest::in_guest_space(range.start, range.size())) return;
  state_of(thread).red_zone_written = true;
  if (range.size() >= shadow::kLazyBytes) {
    thread.save_extended_state();
    return shadow::fill(range, shadow::kUndefined);
  }
  shadow::fill_without_library(range, shadow::kUndefined);
}

}  // namespace mylna::memcheck
