#include "tools/memcheck/bounds/checks/ranges.h"

#include <fmt/core.h>

#include "guest/memory.h"
#include "tools/memcheck/bounds/analysis/function_code.h"
#include "tools/memcheck/bounds/bounds.h"
#include "tools/memcheck/bounds/checks/filling_calls.h"
#include "tools/memcheck/bounds/objects/naming.h"
#include "tools/memcheck/bounds/objects/verdicts.h"
#include "tools/memcheck/checker.h"
#include "tools/memcheck/errors.h"
#include "tools/memcheck/shadow/shadow.h"

namespace mylna::memcheck::bounds {
namespace {

// A canary lies no further below the return address.
constexpr std::uint64_t kCanaryReach = 96;

// Some coroutines and continuations save a stack with memcpy, from a marker on, and put it back later.
std::atomic<bool> copies_stacks = false;

struct KernelBuffer {
  tool::Parameter parameter;
  Range range;
};
// Those of the system call that is under way, as far as they fit.
thread_local std::array<KernelBuffer, 4> kernel_buffers;

bool is_in_frame(const Object& object) {
  return object.kind != Object::Kind::kUnknown && object.kind != Object::Kind::kGlobal;
}

bool is_stack_copy(const Object& object, Range touched, bool is_write) {
  if (!is_in_frame(object) || touched.end <= object.frame.return_slot) return false;
  const bool is_buffer =
      object.is_aggregate && (object.kind == Object::Kind::kAllocated ||
                              (object.kind == Object::Kind::kLocal && !holds_registers(*object.variable)));
  if (!is_write && !is_buffer) copies_stacks = true;
  return is_write ? copies_stacks.load() : !is_buffer;
}

// A dead frame's copy of either word is undefined.
bool holds_word(Address slot, std::uint64_t word) {
  return shadow::is_defined(slot, sizeof word) && guest::read<std::uint64_t>(slot) == word;
}

// The canary or the return address, which need no debug information.
std::optional<Address> first_guarded_word(guest::Thread& thread, const LiveFrame& frame, Range written,
                                          bool is_done) {
  if (!is_done) {
    const std::uint64_t canary = guest::read<std::uint64_t>(thread.regs.fs_base + kCanaryOffset).value_or(0);
    const Address lowest =
        std::max(align_up(written.start + 1, sizeof canary), frame.return_slot - kCanaryReach);
    for (Address slot = lowest; canary != 0 && slot < std::min(written.end, frame.return_slot);
         slot += sizeof canary) {
      if (holds_word(slot, canary)) return slot;
    }
  }
  const bool is_hit =
      written.end > frame.return_slot && (is_done ? shadow::is_defined(frame.return_slot, sizeof(Address))
                                                  : holds_word(frame.return_slot, frame.return_address));
  return is_hit ? std::optional(frame.return_slot) : std::nullopt;
}

// It may replace the object by its frame.
std::optional<Address> judge_range(guest::Thread& thread, Object& object, Range touched, bool is_write,
                                   bool is_done) {
  const bool may_hit_guard =
      is_write && is_in_frame(object) && touched.end > object.frame.return_slot - kCanaryReach;
  if (may_stray(object, touched)) {
    thread.save_extended_state();
    if (is_stack_copy(object, touched, is_write)) return std::nullopt;
    if (const auto stray = first_stray(object, touched)) return stray;
  } else if (object.kind != Object::Kind::kFrame) {
    return std::nullopt;
  }
  const auto guard =
      may_hit_guard ? first_guarded_word(thread, object.frame, touched, is_done) : std::nullopt;
  if (guard) thread.save_extended_state();
  if (guard && object.kind != Object::Kind::kLocal) object.kind = Object::Kind::kFrame;
  return guard;
}

// Most string calls are in code without debug information, and need no look at any object.
bool is_plainly_in_order(const guest::Thread& thread, Range range, bool is_write) {
  if (checked_module_at(range.start) != nullptr) return false;
  const auto frames = thread.calls.frames();
  if (frames.empty() || range.start < thread.sp() - guest::kRedZone || range.start >= frames.front().sp())
    return true;
  constexpr int kNearFrames = 8;
  const auto reach = frames.last(std::min<std::size_t>(frames.size(), kNearFrames));
  Address pc = thread.regs.rip;
  for (auto frame = reach.rbegin(); frame != reach.rend(); pc = frame++->return_address - 1) {
    // A read past the frame's end is no error, but it tells that the program copies stacks.
    if (frame->sp() > range.start)
      return !has_variables(pc) && range.end <= frame->sp() - (is_write ? kCanaryReach : 0);
  }
  return false;
}

void check_kernel_range(guest::Thread& thread, tool::Parameter by, Range range, bool is_write) {
  if (range.start >= guest::kHeapZone.start || range.size() <= 1 || !checker().options.check_bounds) return;
  Object object = object_at(thread, range.start);
  const auto stray = judge_range(thread, object, range, is_write, is_write);
  if (!stray || checker().ignored.contains(Range::sized(*stray, 1))) return;
  const std::string name = fmt::format("{}({})", by.call, by.name);
  submit_error(thread, findings::Kind::kSyscallParam, static_cast<int>(BadParameter::Fault::kUnaddressable),
               name, [&](report::Report& report) {
                 report.facts = {.parameter = name, .fault = "points to unaddressable"};
                 report.notes.push_back({describe_stray(object, *stray)});
               });
  if (!is_write) shadow::define_addressable({*stray, range.end});
}

}  // namespace

void check_span(guest::Thread& thread, Range touched, bool is_write) {
  Object object = object_at(thread, touched.start);
  if (const auto stray = judge_range(thread, object, touched, is_write, false))
    report_stray(thread, object, {Range::sized(*stray, 1), touched, is_write});
}

void check_filled_span(guest::Thread& thread, Object object, Range written, Address callee) {
  if (const auto stray = judge_range(thread, object, written, true, true))
    report_stray(thread, object, {Range::sized(*stray, 1), written, true, callee});
}

void check_range_outside_heap(Range range, bool is_write) {
  guest::Thread& thread = *guest::Thread::current();
  if (!checker().options.check_bounds || is_plainly_in_order(thread, range, is_write) ||
      (is_write && is_in_filling_call(thread)))
    return;
  // A fault in here is not the string function's.
  std::uint8_t* const escape = std::exchange(thread.fault_escape, nullptr);
  check_span(thread, range, is_write);
  thread.fault_escape = escape;
}

void check_kernel_read(guest::Thread& thread, tool::Parameter by, Range range) {
  check_kernel_range(thread, by, range, false);
}

void expect_kernel_write(tool::Parameter by, Range range) {
  if (range.start >= guest::kHeapZone.start) return;
  std::shift_right(kernel_buffers.begin(), kernel_buffers.end(), 1);
  kernel_buffers.front() = {by, range};
}

void check_kernel_write(Range range) {
  guest::Thread* thread = guest::Thread::current();
  for (KernelBuffer& buffer : kernel_buffers) {
    if (buffer.range.start != range.start || !buffer.range.contains(range)) continue;
    buffer.range = {};
    if (thread != nullptr && !is_in_filling_call(*thread))
      check_kernel_range(*thread, buffer.parameter, range, true);
    return;
  }
}

}  // namespace mylna::memcheck::bounds
