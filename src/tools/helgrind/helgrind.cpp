// The race detector's answers to the engine's events.

#include "tools/helgrind/helgrind.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"
#include "tool/command_words.h"
#include "tools/helgrind/client_requests.h"
#include "tools/helgrind/code/access_code.h"
#include "tools/helgrind/code/instrumenter.h"
#include "tools/helgrind/memory/checks.h"
#include "tools/helgrind/memory/replaced_calls.h"
#include "tools/helgrind/sync/events.h"
#include "tools/helgrind/sync/kernel_calls.h"
#include "tools/helgrind/sync/library_calls.h"

namespace mylna::helgrind {
namespace {

using guest::Frame;
using guest::Thread;
using toolkit::FunctionWrappers;

constexpr std::string_view kMonitorHelp = R"(helgrind monitor commands:
  info locks [<address>]              show the locks and who holds them
  accesshistory <address> [<length>]  show the accesses that are remembered of at most 4096 bytes
)";

class Helgrind final : public tool::Tool, private toolkit::JoinObserver {
 public:
  explicit Helgrind(tool::Process& process) : process_(process), detector_(process, *this) {}

  bool uses_tool_word() const override { return true; }
  void instrument(ir::Region& region) override {
    detector_.wrappers.instrument(region);
    if (detector_.is_threaded) instrument_for_races(detector_, region);
  }

  // The runtime may have pushed frames.
  void on_dispatch(Thread& thread) override {
    this_thread.has_own_syscall = false;
    if (!detector_.is_threaded) return;
    if (!detector_.contexts.capture_known(thread)) thread.save_extended_state();
    this_thread.set_context(detector_.contexts.capture(thread));
  }
  void on_frames_left(Thread& thread, std::span<Frame> frames) override {
    FunctionWrappers::on_frames_left(thread, frames);
    set_context(frames.data()[-1]);
  }
  void on_frames_parked(Thread& thread, std::span<Frame> frames) override {
    detector_.wrappers.on_frames_parked(thread, frames);
    this_thread.set_context(0);
  }
  void on_frames_resumed(Thread& thread, std::span<Frame> frames) override {
    detector_.wrappers.on_frames_resumed(thread, frames);
    if (!frames.empty()) set_context(frames.back());
  }

  void on_thread_start(Thread& thread, Thread* parent) override {
    ThreadState& state = this_thread;
    state.detector = &detector_;
    state.thread = &thread;
    state.id = detector_.threads.on_thread_start(parent);
    state.is_new = parent != nullptr;
    state.held = new std::vector<HeldLock>;
    state.displaced = detector_.history.displaced;
    state.call_cache = call_cache_;
    begin_locked_checks(state);
    detector_.clocks.start_thread(state, parent != nullptr ? state_of(*parent) : nullptr);
    detector_.deadlocks.on_thread_start();
    state_of(thread) = &state;
    detector_.allocator.on_thread_start(state.allocator, parent);
  }
  // Its thread-local variables lie above it.
  void on_stack_created(Range stack) override {
    constexpr std::uint64_t kLargestLocalStorage = 64 * kMiB;
    const Thread& thread = *Thread::current();
    forget_memory(detector_, stack);
    if (!std::exchange(this_thread.is_new, false)) return;
    const Range above{thread.sp(), thread.regs.fs_base};
    const auto mapping = process_.space.find(above.start - 1);
    if (!mapping || above.size() > kLargestLocalStorage || !mapping->range.contains(above)) return;
    forget_memory(detector_, above);
  }
  void on_thread_exit(Thread& thread) override {
    ThreadState& state = this_thread;
    FunctionWrappers::on_thread_exit(thread);
    detector_.locks.on_thread_exit(state);
    if (!thread.name.empty()) detector_.threads.rename(state.id, thread.name);
    // For those that wait for it without pthread_join, or in a C library that is not recognised.
    if (const Address word = detector_.threads.record(state.id).exit_word; word != 0)
      synchronise_on_word(state, Range::sized(word, sizeof(int)), Ordering::kRelease);
    release_event(state, address_of_channel(Channel::kEndedThreads));
    detector_.deadlocks.on_thread_exit(state);
    detector_.clocks.end_thread(state);
    detector_.allocator.on_thread_exit(state.allocator);
    state_of(thread) = nullptr;
    delete state.held;
  }
  void on_thread_returned(Thread& thread) override { FunctionWrappers::on_thread_returned(thread); }

  void on_join_started(Thread& thread, toolkit::ThreadId awaited) override {
    detector_.deadlocks.begin_wait(this_thread,
                                   {.at = {thread.regs.rip, this_thread.context()}, .awaited = awaited});
  }
  void on_join_ended(Thread& /*thread*/, toolkit::ThreadId joined) override {
    detector_.deadlocks.end_wait(this_thread);
    if (joined != 0) detector_.clocks.join(this_thread, joined);
  }

  void on_mapped(const guest::Mapping& mapping) override {
    // The allocator maps ahead, and forgets each block as it hands it out.
    if (mapping.kind != guest::Mapping::Kind::kHeap) forget_memory(detector_, mapping.range);
  }
  void on_unmapped(Range range) override { forget_memory(detector_, range); }
  void on_module_loaded(const guest::Module& module, const debuginfo::ElfImage& image) override {
    detector_.code.on_module_loaded(module, image);
    replaced_calls_.on_module_loaded(module, image);
    detector_.threads.on_module_loaded(module, image);
    wrap_library_calls(detector_, module, image);
  }
  void on_module_unloaded(const guest::Module& module) override {
    detector_.wrappers.on_module_unloaded(module);
    detector_.code.on_module_unloaded(module);
    detector_.sites.forget(module.range);
  }

  void on_memory_read(Thread& /*thread*/, tool::Parameter by, Range range) override {
    if (!by.call.starts_with("futex") && is_programs_syscall(this_thread))
      check_kernel_access(this_thread, range, kRead);
  }
  void on_syscall(Thread& thread, const tool::Syscall& call) override {
    if (!detector_.is_threaded && toolkit::ThreadHistory::creates_thread(call)) {
      detector_.is_threaded = true;
      process_.translations->flush(thread);
    }
    detector_.threads.on_syscall(thread, call);
    before_syscall(this_thread, call);
  }
  void on_kernel_leave(Thread& /*thread*/) override {
    if (std::exchange(this_thread.is_waiting_for_lock, false)) detector_.deadlocks.end_wait(this_thread);
  }
  void on_syscall_result(Thread& /*thread*/, const tool::Syscall& call, long result) override {
    if (call.number == SYS_clone || call.number == SYS_clone3) {
      begin_locked_checks(this_thread);
      return detector_.clocks.tick(this_thread);
    }
    after_syscall(this_thread, call, result);
    this_thread.has_own_syscall = call.number != SYS_futex && is_programs_syscall(this_thread);
  }
  void on_memory_written(Range range) override {
    if (this_thread.has_own_syscall) check_kernel_access(this_thread, range, kWrite);
  }
  void on_signal_enter(Thread& /*thread*/, Range /*frame*/) override {
    acquire_event(this_thread, address_of_channel(Channel::kSignals));
  }

  void on_interrupted(Thread& thread) override {
    if (!detector_.clocks.wants_new_era()) return;
    thread.save_extended_state();
    const guest::StoppedWorld stopped(process_.world, thread);
    if (detector_.clocks.wants_new_era()) begin_era();
  }
  // What the other threads have done is all in the child's past.
  void on_fork_child(Thread& /*thread*/) override {
    detector_.locks.on_fork_child(this_thread, detector_.threads.last());
    detector_.deadlocks.on_fork_child();
    if (detector_.is_threaded) begin_era();
  }

  std::optional<std::uint64_t> on_client_request(Thread& /*thread*/,
                                                 const tool::ClientRequest& request) override {
    return serve_request(this_thread, request);
  }
  std::optional<std::string> on_monitor_command(Thread& /*thread*/, std::string_view command) override {
    tool::CommandWords words(command);
    const std::string_view name = words.take_if({"help", "info", "accesshistory"});
    if (name.empty()) return std::nullopt;
    if (name == "help") return std::string(kMonitorHelp);
    if (name == "accesshistory") {
      const Range range = words.take_range();
      if (range.size() > kPageSize) throw Error("accesshistory takes at most 4096 bytes");
      return detector_.errors.access_history(range);
    }
    words.take_one_of({"locks"});
    return detector_.locks.describe(words.empty() ? std::nullopt
                                                  : std::optional(words.take_number("address")));
  }

  void on_program_end(Thread& /*thread*/) override {
    const std::uint64_t guessed = detector_.guessed_words;
    process_.reporter.set_total("words_taken_for_atomic", guessed);
    if (guessed == 0) return;
    process_.log.info(fmt::format(
        "{} shared {} taken for atomic in code without source lines. Build with -g to have them checked.",
        with_commas(guessed), guessed == 1 ? "word was" : "words were"));
  }
  std::string statistics() const override {
    return fmt::format("threads: {}, in {} slots\nstacks: {} distinct", with_commas(detector_.threads.last()),
                       with_commas(detector_.clocks.width() - 1), with_commas(detector_.contexts.size()));
  }

 private:
  static void set_context(const Frame& top) { this_thread.set_context(top.tool_data % Token::kContexts); }

  // With the world stopped.
  void begin_era() {
    detector_.history.clear(guest::kGuestSpace);
    detector_.clocks.begin_era();
    process_.world.for_each_thread([this](Thread& each) {
      if (ThreadState* const state = state_of(each)) detector_.clocks.start_thread(*state, nullptr);
    });
  }

  tool::Process& process_;
  Detector detector_;
  ReplacedCalls replaced_calls_{detector_};
  std::atomic<std::uint64_t>* const call_cache_ = reinterpret_cast<std::atomic<std::uint64_t>*>(
      reserve_memory(kCallCacheEntries * sizeof(std::uint64_t)));
};

}  // namespace

std::unique_ptr<tool::Tool> make_tool(tool::Process& process) { return std::make_unique<Helgrind>(process); }

}  // namespace mylna::helgrind
