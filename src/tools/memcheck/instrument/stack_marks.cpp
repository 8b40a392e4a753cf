#include "tools/memcheck/instrument/stack_marks.h"

#include <unistd.h>

#include "tools/memcheck/checker.h"
#include "tools/memcheck/instrument/shadow_code.h"
#include "tools/memcheck/shadow/shadow.h"

namespace mylna::memcheck {
namespace {

using x86::Condition;
using Kind = x86::StackEffect::Kind;
constexpr int kRedZoneBytes = guest::kRedZone;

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

void follow_large_release(tool::LeafCall call) {
  call.thread.calls.follow_stack_pointer(call.thread.previous_sp, call.thread.sp());
}

// From the previous stack pointer up to the present one, both less `shift`.
void add_computed_release(ir::Sequence& code, int shift) {
  constexpr int kLargestInline = 4096;
  const ir::Label loop = code.label(), done = code.label();
  const ir::Value offset = code.temporary();
  code.move(offset, MYLNA_CONTEXT_FIELD(previous_sp));
  code.jump_if(offset, Condition::kAboveOrEqual, kStackPointer, done);
  code.subtract(offset, kStackPointer);
  code.jump_if(offset, Condition::kLess, -kLargestInline,
               code.out_of_line(done, [&] { code.call<follow_large_release>(); }));
  code.bind(loop);
  code.fill(stack_shadow(-shift).indexed(offset), 8, shadow::kUndefined);
  code.add(offset, 8);
  code.jump_if(offset, Condition::kLessOrEqual, -8, loop);
  code.bind(done);
}

}  // namespace

void add_red_zone_note(ir::Sequence& code) { code.move(MYLNA_MEMCHECK_STATE(red_zone_written), 1); }

void add_live_stack_check(ir::Sequence& code, ir::Value memory, bool is_store, ir::Value scratch,
                          ir::Label dead) {
  const ir::Label live = code.label(), further = code.label();
  code.load_address(scratch, memory);
  code.jump_if(scratch, Condition::kAboveOrEqual, kStackPointer, live);
  code.subtract(scratch, kStackPointer);
  code.jump_if(scratch, Condition::kLess, -kRedZoneBytes, further);
  if (is_store) add_red_zone_note(code);
  code.jump(live);
  code.bind(further);
  code.add(scratch, kStackPointer);
  code.jump_if(scratch, Condition::kAboveOrEqual, MYLNA_CONTEXT_FIELD(stack_low), dead);
  code.bind(live);
}

void add_release(ir::Region& region, const x86::Instruction& instruction, x86::StackEffect effect,
                 bool is_final) {
  if (instruction.flow == x86::Flow::kReturn)
    return region.before(instruction).fill(stack_shadow(0), 8, shadow::kUndefined);
  const bool is_computed = effect.kind == Kind::kLeave || effect.kind == Kind::kComputed;
  if (is_computed) region.before(instruction).move(MYLNA_CONTEXT_FIELD(previous_sp), kStackPointer);
  ir::Sequence code = region.after(instruction);
  // Otherwise what is dropped is the new red zone, and what dies is the far end of the old one.
  const int shift = is_final ? 0 : kRedZoneBytes;
  if (!is_final) add_red_zone_note(code);
  if (is_computed) return add_computed_release(code, shift);
  code.fill(stack_shadow(-effect.bytes - shift), effect.bytes, shadow::kUndefined);
}

void add_red_zone_clearing(ir::Region& region, const x86::Instruction& instruction) {
  constexpr ir::Value kWritten = MYLNA_MEMCHECK_STATE(red_zone_written);
  ir::Sequence code = region.before(instruction);
  code.rarely_if(kWritten, Condition::kNotEqual, 0, [&] {
    code.move(kWritten, 0);
    // A call's own slot has its shadow already.
    code.fill(stack_shadow(-kRedZoneBytes), instruction.is_call() ? kRedZoneBytes - 8 : kRedZoneBytes,
              shadow::kUndefined);
  });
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
  if (thread.tid == getpid() || !home.contains(thread.sp())) return;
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
