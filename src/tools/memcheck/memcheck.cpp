// Memcheck's answers to the engine's events.

#include <fmt/core.h>
#include <ucontext.h>

#include "base/cycle_clock.h"
#include "base/text.h"
#include "guest/memory.h"
#include "report/output_file.h"
#include "report/run_status.h"
#include "tool/registry.h"
#include "toolkit/heap/stripped_glibc.h"
#include "tools/memcheck/bounds/bounds.h"
#include "tools/memcheck/checker.h"
#include "tools/memcheck/client_requests.h"
#include "tools/memcheck/errors.h"
#include "tools/memcheck/heap/allocator.h"
#include "tools/memcheck/instrument/instrumenter.h"
#include "tools/memcheck/instrument/stack_growth.h"
#include "tools/memcheck/instrument/stack_marks.h"
#include "tools/memcheck/leaks/leak_report.h"
#include "tools/memcheck/libc/linker_calls.h"
#include "tools/memcheck/libc/string_calls.h"
#include "tools/memcheck/monitor_commands.h"
#include "tools/memcheck/rules/bit_rules.h"
#include "tools/memcheck/runtimes/handled_faults.h"
#include "tools/memcheck/runtimes/python.h"
#include "tools/memcheck/runtimes/runtime_code.h"
#include "tools/memcheck/shadow/addressability.h"
#include "tools/memcheck/shadow/edited_context.h"
#include "tools/memcheck/shadow/origins.h"
#include "tools/memcheck/shadow/shadow.h"
#include "tools/memcheck/shadow/shared_words.h"

namespace mylna::memcheck {
namespace {

using guest::Thread;

// A signal's frame is a return address and then a ucontext.
Range alternate_stack_in(Range frame) {
  const auto stack = guest::read<stack_t>(frame.start + sizeof(Address) + offsetof(ucontext_t, uc_stack));
  return stack ? Range::sized(address_of(stack->ss_sp), stack->ss_size) : Range{};
}

class Memcheck final : public Checker {
 public:
  explicit Memcheck(tool::Process& its_process) : Checker(its_process) { the_checker = this; }

  void instrument(ir::Region& region) override { instrument_region(*this, region); }
  bool ends_block(const x86::Instruction& instruction, tool::Version version) const override {
    return memcheck::ends_block(*this, instruction, version);
  }
  bool wants_zero_register() const override { return true; }
  std::optional<std::uint64_t> storage_key(Range text) const override {
    // The checks of bounds change with what the run has seen.
    if (has_opaque_heap || has_marked_constants || !nameless_scans.empty() ||
        (options.check_bounds && bounds::has_variables(text.start)))
      return std::nullopt;
    return static_cast<int>(runtime_module_at(text.start)) * 8 + (options.track_origins ? 4 : 0) +
           (options.check_bounds ? 2 : 0) + (dynamic_linker.contains(text.start) ? 1 : 0);
  }
  bool wants_libraries_freed() const override {
    return process_.options.verbosity > 0 || checker_.options.leak_check == options::LeakCheck::kFull ||
           !process_.options.json_file.empty();
  }

  void on_thread_start(Thread& thread, Thread* parent) override {
    constexpr std::uint64_t kEachByte = 0x0101010101010101;
    ThreadState& state = state_of(thread);
    state.each_byte_one = kEachByte;
    state.each_byte_escaped = kEachByte * shadow::kEscaped;
    state.each_byte_sign = kEachByte * 0x80;
    state.activities.timed = process_.options.stats;
    state.interrupted = new std::vector<InterruptedShadow>;
    checker_.allocator.on_thread_start(state.allocator, parent);
    if (parent == nullptr) return;
    state.registers = registers_of(*parent);
    state.has_siblings = state_of(*parent).has_siblings = true;
    shadow::set_single_threaded(false);
  }

  void on_thread_exit(Thread& thread) override {
    ThreadState& state = state_of(thread);
    checker_.allocator.on_thread_exit(state.allocator);
    {
      const std::lock_guard lock(checker_.activities_mutex);
      checker_.finished_activities.add(std::exchange(state.activities, {}));
    }
    delete std::exchange(state.interrupted, nullptr);
    retire_stack(thread);
  }

  // The shadow of a large block is given back while a loop initialises it.
  bool interrupts_sweeps() const override { return true; }
  void on_interrupted(Thread& thread) override {
    if (!shadow::wants_sweep()) return;
    const guest::StoppedWorld stopped(process_.world, thread);
    if (shadow::wants_sweep()) shadow::sweep();
  }

  void on_stack_created(Range range) override {
    range.empty() ? note_stack_switch(*Thread::current(), Thread::current()->sp()) : mark_new_stack(range);
  }
  void on_block_abandoned(Thread& /*thread*/, const tool::Abandoned& /*where*/) override {
    shared_words::unlock_word();
  }
  void on_stack_released(Thread& thread, Range range) override { release_stack(thread, range); }
  void on_frames_parked(Thread& thread, std::span<guest::Frame> /*frames*/) override {
    note_stack_switch(thread, thread.sp());
  }

  void on_mapped(const guest::Mapping& mapping) override {
    if (mapping.kind == guest::Mapping::Kind::kStack) note_stack_mapping(mapping.range);
    if (mapping.kind == guest::Mapping::Kind::kBreak && is_break_undefined())
      shadow::fill(mapping.range, shadow::kUndefined);
  }
  void on_unmapped(Range range) override {
    shadow::reset(range);
    forget_stack_mapping(range);
  }
  void on_protected(Range range, int protection) override {
    if (protection != PROT_NONE) end_marked_no_access(range);
  }
  // The break's last page is the program's only in part.
  void on_break_moved(Address from, Address to) override {
    const bool is_dynamic = !checker_.dynamic_linker.empty();
    const Range regained{from, std::min(to, page_up(from))};
    const Range beyond{to, is_dynamic ? page_up(to) : std::min(from, page_up(to))};
    const auto paint = [this](Range range, std::uint8_t pattern) {
      if (!range.empty() && process_.space.find(range.start)) shadow::fill(range, pattern);
    };
    paint(regained, is_break_undefined() ? shadow::kUndefined : shadow::kDefined);
    paint(beyond, shadow::kNoAccess);
  }
  void on_moved(Range from, Address to) override { shadow::copy(from, to); }

  void on_module_loaded(const guest::Module& module, const debuginfo::ElfImage& image) override {
    using Role = guest::Module::Role;
    const toolkit::ModuleAllocators allocators = intercept_allocators(checker_, module, image);
    strings_.on_module_loaded(module, image);
    if (module.role == Role::kOurs) {
      checker_.intercepts = module.range;
      return intercept_string_calls(strings_);
    }
    if (allocators.is_opaque) {
      checker_.has_opaque_heap = true;
      report::note_in_run(report::RunEvent::kUncheckedHeap);
      toolkit::warn_of_opaque_heap(process_.log, "checked");
    }
    if (allocators.is_stripped_glibc || allocators.is_opaque) {
      for (const Range scan : toolkit::find_scanning_functions(image))
        checker_.nameless_scans.push_back({scan.start + module.bias, scan.end + module.bias});
    }
    checker_.replaces_static_glibc |= allocators.is_static_glibc;
    if (module.role == Role::kInterpreter && !toolkit::is_c_library(module, image))
      checker_.dynamic_linker = module.range;
    intercept_linker_calls(module, image);
    note_runtime_module(module, image);
    bounds::note_module(module, image);
  }
  void on_module_unloaded(const guest::Module& module) override {
    forget_runtime_module(module);
    bounds::forget_module(module);
  }

  void on_register_read(Thread& thread, tool::Parameter by, x86::Gpr index, int bytes) override {
    const RegisterShadow& registers = registers_of(thread);
    if ((registers.of(index) & size_mask(bytes)) != 0)
      report_error(thread,
                   BadParameter{by, BadParameter::Fault::kUndefinedRegister, 0, registers.origin[index]});
  }

  void on_memory_read(Thread& thread, tool::Parameter by, Range range) override {
    const Address end = check_addressable(thread, by, range, PROT_READ);
    if (end == range.end) bounds::check_kernel_read(thread, by, range);
    const Address undefined = range.start + shadow::defined_prefix(range.start, end - range.start);
    if (undefined == end || end != range.end) return;
    const Origin origin = checker_.options.track_origins ? origins::load(thread, undefined) : 0;
    report_error(thread, BadParameter{by, BadParameter::Fault::kUndefined, undefined, origin});
  }

  void on_memory_to_be_written(Thread& thread, tool::Parameter by, Range range) override {
    if (check_addressable(thread, by, range, PROT_READ) == range.end) bounds::expect_kernel_write(by, range);
    note_store(thread, range.start);
  }
  void on_memory_written(Range range) override {
    bounds::check_kernel_write(range);
    shadow::define_addressable(range);
  }
  void on_register_written(Thread& thread, x86::Gpr index) override { registers_of(thread).define(index); }

  void on_signal_enter(Thread& thread, Range frame) override {
    ThreadState& state = state_of(thread);
    note_handler_entered(thread, frame.start);
    shadow::define_addressable(frame);
    if (const Range alternate = alternate_stack_in(frame); alternate.contains(frame.start)) {
      note_stack_switch(thread, frame.start);
      const Range red_zone = alternate.clipped_to({frame.start - guest::kRedZone, frame.start});
      if (shadow::addressable_prefix(red_zone) == red_zone.size()) shadow::fill(red_zone, shadow::kUndefined);
    }
    // A handler that left by longjmp never returned.
    std::erase_if(*state.interrupted,
                  [&](const InterruptedShadow& old) { return frame.start - old.frame < frame.size(); });
    constexpr std::size_t kDeepestNesting = 64;
    if (state.interrupted->size() == kDeepestNesting) state.interrupted->erase(state.interrupted->begin());
    if (state.registers.dirty != 0) state.interrupted->push_back({frame.start, state.registers, thread.regs});
    state.registers.dirty = 0;
  }

  void on_signal_return(Thread& thread, Range frame) override {
    ThreadState& state = state_of(thread);
    state.registers.dirty = 0;
    state.red_zone_written = true;
    const auto saved = std::find_if(state.interrupted->begin(), state.interrupted->end(),
                                    [&](const InterruptedShadow& each) { return each.frame == frame.start; });
    if (saved != state.interrupted->end()) {
      state.registers = saved->registers;
      define_edited_registers(thread, saved->values);
      state.interrupted->erase(saved);
    }
    load_undefined_edits(thread, frame);
    note_handler_returned(thread, frame.start);
    // A handler may make a frame of its own in there, for the code that it sends the thread to.
    if (frame.contains(thread.sp())) frame.end = thread.sp();
    if (shadow::addressable_prefix(frame) == frame.size()) shadow::fill(frame, shadow::kUndefined);
  }

  void on_access_fault(Thread& thread, Address address, bool has_handler) override {
    // The stack has overflowed, which the report of the signal says.
    if (thread.sp() < thread.calls.home().start + guest::kRedZone && guest::kMainStackZone.contains(address))
      return;
    note_access_fault(thread, address, has_handler);
  }
  void on_kernel_enter(Thread& thread) override { report_fault_before_call(thread); }

  void on_fetch_fault(Thread& thread) override {
    if (!process_.space.find(thread.regs.rip) || *shadow::of(thread.regs.rip) == shadow::kNoAccess)
      report_error(thread, InvalidJump{thread.regs.rip});
  }

  bool repair_fault(Address host_address) override {
    if (!shadow::fill_on_fault(host_address)) return false;
    if (shadow::wants_sweep() && Thread::current() != nullptr) Thread::current()->interrupt();
    return true;
  }

  std::optional<std::uint64_t> on_client_request(Thread& thread,
                                                 const tool::ClientRequest& request) override {
    return serve_client_request(thread, request);
  }
  std::optional<std::string> on_monitor_command(Thread& thread, std::string_view command) override {
    return answer_monitor_command(thread, command);
  }
  void read_register_shadow(Thread& thread, x86::Register reg, std::span<std::uint8_t, 64> bits) override {
    const RegisterShadow& registers = registers_of(thread);
    if (reg.is_gpr()) {
      const std::uint64_t word = registers.of(x86::Gpr(reg.index));
      std::memcpy(bits.data(), &word, sizeof word);
    } else if (registers.is_dirty(slot_of(reg))) {
      std::ranges::copy(registers.vector[reg.index], bits.begin());
    }
  }

  void on_fork_child(Thread& /*thread*/) override { shadow::set_single_threaded(true); }

  void on_program_end(Thread& thread) override {
    std::vector<Thread*> threads;
    process_.world.for_each_thread([&threads](Thread& each) { threads.push_back(&each); });
    for (Thread* each : threads) report_waiting_fault(*each);
    report_heap_at_exit(thread);
    if (checker_.saw_undefined && !checker_.options.track_origins)
      process_.log.info("Use --track-origins=yes to see where uninitialised values come from");
  }

  std::string statistics() const override {
    Activities all = checker_.finished_activities;
    process_.world.for_each_thread([&all](Thread& thread) { all.add(state_of(thread).activities); });
    const auto line = [&all](const char* name, Activity activity, const char* unit) {
      return fmt::format("{}: {:.3f} s for {} {}\n", name, seconds_of(all.cycles[activity]),
                         with_commas(all.count[activity]), unit);
    };
    return line("slow paths", kSlowPaths, "instructions") + line("string functions", kStrings, "calls") +
           line("heap", kHeapCalls, "calls") + line("stacks (within heap)", kStacks, "captures") +
           fmt::format("distinct stacks: {}\nleak search: {:.3f} s", with_commas(checker_.contexts.size()),
                       seconds_of(checker_.leak_search_cycles));
  }

 private:
  // A C library counts on its zeros: musl for its own records, and a static glibc for the first thread's
  // storage and, unless that is replaced, in calloc.
  bool is_break_undefined() const {
    const Thread* thread = Thread::current();
    return checker_.options.undef_value_errors &&
           (!checker_.dynamic_linker.empty() ||
            (checker_.replaces_static_glibc && thread != nullptr && thread->regs.fs_base != 0));
  }

  static Address check_addressable(Thread& thread, tool::Parameter by, Range range, int access) {
    const Address end = first_inaccessible(thread, range, access);
    if (end != range.end && !checker().ignored.contains(Range::sized(end, 1)))
      report_error(thread, BadParameter{by, BadParameter::Fault::kUnaddressable, end});
    return end;
  }

  tool::Process& process_ = process;
  Checker& checker_ = *this;
  toolkit::StringFunctions strings_{process_};
};

std::unique_ptr<tool::Tool> make_tool(tool::Process& process) {
  shadow::reserve();
  if (process.options.memcheck.track_origins) origins::reserve();
  const options::FilePattern& tree = process.options.memcheck.xtree_leak_file;
  if (process.options.memcheck.xtree_leak && !tree.is_numbered())
    report::secure_output(tree.expand(getpid()), "the tree");
  return std::make_unique<Memcheck>(process);
}

}  // namespace

void register_tool() {
  tool::add({.info = {"memcheck", "Memcheck, a memory error detector", true},
             .make = make_tool,
             .replaces_malloc = true,
             .default_variable = python_allocator_variable});
}

}  // namespace mylna::memcheck
