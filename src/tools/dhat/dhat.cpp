// DHAT's answers to the engine's events.

#include <fmt/core.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "guest/accessed_memory.h"
#include "report/output_file.h"
#include "tool/registry.h"
#include "toolkit/heap/allocator_front_end.h"
#include "toolkit/strings/observed_strings.h"
#include "tools/dhat/instrumenter.h"
#include "tools/dhat/results.h"

namespace mylna::dhat {
namespace {

using guest::Thread;
using toolkit::HeapBlock;

// The codes of dhat.h.
enum Request : std::uint64_t { kAdHocEvent = 'D' << 24 | 'H' << 16, kHistogramMemory };

class Dhat final : public tool::Tool, public toolkit::AllocatorHooks, toolkit::StringObserver {
 public:
  explicit Dhat(tool::Process& process) : process_(process) {
    report::secure_output(path_, "the profile");
    process.save_profile = [this] { save_profile(); };
  }

  bool uses_tool_word() const override { return true; }
  void instrument(ir::Region& region) override {
    add_clock(region);
    if (mode_ != Mode::kHeap) return;
    add_access_counts(
        region, [](ir::Sequence& code, const OddAccess* odd) { code.call<&Dhat::count_odd_access>(odd); });
  }
  void count_odd_access(tool::LeafCall call, const OddAccess& odd) {
    for (const Range range : guest::AccessedRanges(call.thread, odd.instruction, odd.access))
      count(call.thread, range, reads_of(odd.instruction, odd.access), odd.access.writes() ? 1 : 0);
  }

  void on_thread_start(Thread& thread, Thread* parent) override {
    if (parent != nullptr) ledger_.expect_threads();
    counts_.add_thread(thread);
    allocator_.on_thread_start(allocator_state(thread), parent);
  }
  void on_thread_exit(Thread& thread) override {
    ledger_.publish_time(thread);
    allocator_.on_thread_exit(allocator_state(thread));
    counts_.remove_thread(thread);
  }
  // The thread may sleep for long, and the others should know how it stands.
  void on_kernel_enter(Thread& thread) override { ledger_.publish_time(thread); }

  // The allocator is replaced in every mode, so that its own copies are not taken for the program's.
  void on_module_loaded(const guest::Module& module, const debuginfo::ElfImage& image) override {
    if (allocator_.on_module_loaded(*this, module, image).is_opaque && mode_ == Mode::kHeap)
      toolkit::warn_of_opaque_heap(process_.log, "profiled");
    if (mode_ != Mode::kAdHoc) strings_.on_module_loaded(module, image);
  }

  static constexpr bool kResizesInPlace = true;
  static toolkit::AllocatorThread& allocator_state(Thread& thread) { return state_of(thread).allocator; }

  void on_allocated(const Call& call, const HeapBlock& block, std::uint64_t /*alignment*/) {
    if (mode_ != Mode::kHeap) return;
    const Ledger::Rows rows = ledger_.allocate(call.thread, block);
    AccessCounts::attach(block, rows.plain, rows.histogram);
  }
  void on_freed(const Call& call, const HeapBlock& block) {
    if (mode_ != Mode::kHeap) return;
    ledger_.free(call.thread, block);
    AccessCounts::detach(block);
  }
  // The contents count as copied, whether they have moved or not.
  void on_resized(const Call& call, const HeapBlock& old, const HeapBlock& block) {
    if (mode_ != Mode::kHeap) return;
    block.record->allocated_at = old.record->allocated_at;
    const Row row = ledger_.resize(call.thread, old, block.size);
    AccessCounts::follow_resize(old, block, row);
    const std::uint64_t kept = std::min(std::max<std::uint64_t>(old.size, 1), block.size);
    AccessCounts::add(call.thread, row, {kept, kept});
  }

  void on_string_call(Thread& thread, const toolkit::StringEffects& effects) override {
    if (mode_ == Mode::kCopy) return effects.copied ? record(thread, *effects.copied) : void();
    for (const Range range : effects.read) {
      count(thread, range, 1, 0);
      // Valgrind's memcmp reads it before its bytes, and the totals are to be Valgrind's.
      if (effects.unequal_word)
        count(thread, Range::sized(range.start + *effects.unequal_word, sizeof(Address)), 1, 0);
    }
    count(thread, effects.written, 0, 1);
  }
  void on_memory_read(Thread& thread, tool::Parameter /*by*/, Range range) override {
    count(thread, range, 1, 0);
  }
  void on_memory_written(Range range) override {
    if (Thread* thread = Thread::current()) count(*thread, range, 0, 1);
  }

  std::optional<std::uint64_t> on_client_request(Thread& thread,
                                                 const tool::ClientRequest& request) override {
    if (request[0] == kAdHocEvent && mode_ == Mode::kAdHoc) {
      record(thread, request[1]);
    } else if (request[0] == kHistogramMemory && mode_ == Mode::kHeap) {
      const std::string_view refusal = start_histogram(request[1]);
      if (!refusal.empty())
        process_.log.info(
            fmt::format("Warning: DHAT_HISTOGRAM_MEMORY({:#x}) is ignored: {}", request[1], refusal));
    } else {
      return std::nullopt;
    }
    return 0;
  }

  bool wants_libraries_freed() const override { return true; }
  void on_fork_child(Thread& /*thread*/) override {
    path_ = process_.options.tool_file.expand(getpid());
    needs_profile_ = false;
  }
  // A child that only starts another program has nothing to show but its parent's past.
  void on_exec(Thread& /*thread*/) override {
    if (needs_profile_) write_profile();
  }
  void on_program_end(Thread& /*thread*/) override { write_profile(); }

 private:
  void count(Thread& thread, Range range, int reads, int writes) const {
    AccessCounts::count(thread, allocator_.heap, range, reads, writes);
  }

  void record(Thread& thread, std::uint64_t weight) {
    ledger_.record(contexts_.with_top(contexts_.capture(thread), thread.regs.rip), weight);
  }

  // Returns why it cannot be done, or nothing.
  std::string_view start_histogram(Address address) {
    const HeapBlock block = allocator_.heap.find(address);
    if (!block.is_live() || !block.range().contains(address)) return "no live block lies there";
    if (block.size > kMiB) return "the block is larger than the limit of 1 MiB";
    const Ledger::Rows rows = ledger_.add_histogram(block);
    if (!rows.histogram) return "the blocks of its site differ in size";
    AccessCounts::detach(block);
    AccessCounts::attach(block, rows.plain, rows.histogram);
    return {};
  }

  profile::DhatProfile present_profile() {
    process_.world.for_each_thread([this](Thread& thread) { ledger_.publish_time(thread); });
    return build_profile(mode_, allocator_, ledger_, counts_);
  }

  void save_profile() {
    needs_profile_ = true;
    report::write_interim_output(path_, "the profile", profile::dhat_text(present_profile()));
  }

  void write_profile() {
    const profile::DhatProfile profile = present_profile();
    process_.log.info(summary_of(profile) + "\nFor the report, run: mylna-report " + printable(path_));
    try {
      report::write_output(path_, "the profile", profile::dhat_text(profile));
    } catch (const Error& error) {
      process_.log.print(fmt::format("Error: {}", error.what()));
    }
  }

  tool::Process& process_;
  const Mode mode_ = process_.options.of_tool<Settings>().mode;
  std::string path_ = process_.options.tool_file.expand(getpid());
  bool needs_profile_ = true;  // at an exec
  // The allocator's frame is not shown, but counts towards --num-callers.
  toolkit::CallContexts contexts_{process_.options.num_callers - (mode_ == Mode::kHeap ? 1 : 0)};
  AccessCounts counts_;
  toolkit::Allocator allocator_{process_, contexts_, AccessCounts::heap_settings()};
  toolkit::ObservedStrings strings_{process_, *this};
  Ledger ledger_;
};

constexpr options::Row kFlags[] = {
    {"--dhat-out-file=<file>", "dhat.out.%p", "the profile's file",
     [](options::O o, options::V v) { o.tool_file = v.file(); }},
    {"--mode=heap|copy|ad-hoc", "heap",
     "profile heap blocks, calls of memcpy and its kin, or DHAT_AD_HOC_EVENT requests",
     [](options::O o, options::V v) { o.of_tool<Settings>().mode = v.choice<Mode>(); }},
};

}  // namespace

void register_tool() {
  tool::add({.info = {"dhat", "DHAT, a dynamic heap analysis tool"},
             .make = tool::make<Dhat>,
             .replaces_malloc = true,
             .flags = {.sections = {{"DHAT", "dhat", kFlags}}, .default_file = "dhat.out.%p"}});
}

}  // namespace mylna::dhat
