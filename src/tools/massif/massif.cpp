// Massif's answers to the engine's events.

#include <fmt/core.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "profile/files.h"
#include "profile/writers.h"
#include "report/output_file.h"
#include "tool/command_words.h"
#include "tool/registry.h"
#include "tools/massif/allocator.h"
#include "tools/massif/client_blocks.h"
#include "tools/massif/instrumenter.h"
#include "tools/massif/mapped_pages.h"
#include "tools/massif/profile_builder.h"

namespace mylna::massif {
namespace {

using guest::Thread;

constexpr std::string_view kMonitorHelp = R"(massif monitor commands:
  snapshot [<file>]           write the present size of the heap
  detailed_snapshot [<file>]  the same, with the tree of allocation stacks
  all_snapshots [<file>]      write the profile so far
  xtmemory [<file>]           write the heap by call stack, as --xtree-memory does
The default file of the snapshots is massif.vgdb.out.
)";

class Massif final : public tool::Tool {
 public:
  explicit Massif(tool::Process& process)
      : process_(process), profiler_(process), path_(options_.out_file.expand(getpid())) {
    report::secure_output(path_, "the profile");
    process.save_profile = [this] { save_profile(); };
    if (options_.pages_as_heap) {
      pages_.emplace(profiler_);
    } else if (options_.heap) {
      allocator_.emplace(profiler_);
    }
  }

  bool uses_tool_word() const override { return true; }
  void instrument(ir::Region& region) override {
    instrument_region(region, options_, [](ir::Sequence& code) { code.call<&Massif::note_stack_size>(); });
  }
  // A profile must not depend on what an earlier run has stored: whether it had bound a stub, or, for the
  // stacks' snapshots, where its blocks ended.
  bool counts_plt_stubs() const override { return options_.time_unit == options::TimeUnit::kInstructions; }
  std::optional<std::uint64_t> storage_key(Range /*text*/) const override {
    return options_.stacks ? std::nullopt : std::optional<std::uint64_t>(0);
  }
  void note_stack_size(tool::LibraryCall call) { books_.record(call.thread, {}); }

  void on_thread_start(Thread& thread, Thread* parent) override {
    state_of(thread) = {};
    books_.add_thread(thread);
    if (allocator_) allocator_->add_thread(thread, parent);
  }
  void on_thread_exit(Thread& thread) override {
    if (allocator_) allocator_->remove_thread(thread);
    books_.remove_thread(thread);
  }

  void on_module_loaded(const guest::Module& module, const debuginfo::ElfImage& image) override {
    if (allocator_) allocator_->add_module(module, image);
  }
  void on_mapped(const guest::Mapping& mapping) override {
    if (pages_) pages_->on_mapped(*Thread::current(), mapping.range);
  }
  // The pages are never in both places.
  void on_moving(Range from) override { on_unmapped(from); }
  void on_unmapped(Range range) override {
    if (pages_) pages_->on_unmapped(*Thread::current(), range);
  }

  // The thread may sleep for long, and the others should know how it stands.
  void on_kernel_enter(Thread& thread) override {
    if (pages_) pages_->on_kernel_enter(thread);
    if (options_.stacks) books_.record(thread, {});
    books_.publish_time(thread);
  }
  // There may be a second thread now.
  void on_kernel_leave(Thread& thread) override { state_of(thread).fuel = 0; }

  std::optional<std::uint64_t> on_client_request(Thread& thread,
                                                 const tool::ClientRequest& request) override {
    if (allocator_ && client_blocks_.serve(thread, request)) return 0;
    return std::nullopt;
  }

  std::optional<std::string> on_monitor_command(Thread& /*thread*/, std::string_view command) override {
    tool::CommandWords words(command);
    const std::string_view name =
        words.take_if({"help", "snapshot", "detailed_snapshot", "all_snapshots", "xtmemory"});
    if (name.empty()) return std::nullopt;
    if (name == "help") return std::string(kMonitorHelp);
    const std::string path(!words.empty()       ? words.take()
                           : name == "xtmemory" ? "xtmemory.kcg.%p.%n"
                                                : "massif.vgdb.out");
    if (!words.empty()) throw Error(fmt::format("{} takes one file name, without spaces", name));
    if (name == "xtmemory")
      return write_memory_tree(options::FilePattern::parse(path, options::Environment()));
    const Ledger& ledger = settled_ledger();
    profile::write_file(
        path, text_of(ledger, name == "all_snapshots" ? ledger.history()
                                                      : std::vector{ledger.present(name != "snapshot")}));
    return "";
  }

  void on_fork_child(Thread& thread) override {
    books_.keep_only(thread);
    path_ = options_.out_file.expand(getpid());
    needs_profile_ = false;
  }
  // A child that only starts another program has nothing to show but its parent's past.
  void on_exec(Thread& /*thread*/) override {
    if (needs_profile_) write_profile();
  }
  void on_program_end(Thread& /*thread*/) override { write_profile(); }

  std::string statistics() const override {
    const toolkit::Heap::Totals totals = allocator_ ? allocator_->totals() : toolkit::Heap::Totals{};
    return fmt::format("heap: {} allocations, {} frees\nstacks: {} distinct", with_commas(totals.allocations),
                       with_commas(totals.frees), with_commas(profiler_.contexts.size()));
  }

 private:
  const Ledger& settled_ledger() {
    process_.world.for_each_thread([this](Thread& thread) { books_.publish_time(thread); });
    return books_.settled_ledger();
  }

  std::string text_of(const Ledger& ledger, const std::vector<Snapshot>& snapshots) {
    return profile::massif_text(build_profile(profiler_, ledger, snapshots));
  }

  std::string write_memory_tree(const options::FilePattern& file) {
    const Ledger& ledger = settled_ledger();
    std::map<StackId, toolkit::MemoryTree::Amount> live;
    for (StackId id = 0; id < profiler_.contexts.size(); ++id) {
      const profile::HeapFigures figures = ledger.figures(id);
      if (figures.unfreed_blocks != 0) live[id] = {figures.unfreed_bytes, figures.unfreed_blocks};
    }
    return profiler_.memory_tree.write(live, file);
  }

  void save_profile() {
    const Ledger& ledger = books_.ledger_at_last_change();
    needs_profile_ = true;
    report::write_interim_output(path_, "the profile", text_of(ledger, ledger.history()));
  }

  void write_profile() {
    if (process_.options.xtree_memory != options::XtreeMemory::kNone)
      process_.log.info(write_memory_tree(process_.options.xtree_memory_file));
    const Ledger& ledger = settled_ledger();
    try {
      report::write_output(path_, "the profile", text_of(ledger, ledger.history()));
      process_.log.info(fmt::format("Peak: {} bytes. For the report, run: mylna-report {}",
                                    with_commas(ledger.peak_bytes()), path_));
    } catch (const Error& error) {
      process_.log.print(fmt::format("Error: {}", error.what()));
    }
  }

  tool::Process& process_;
  Profiler profiler_;
  const options::MassifOptions& options_ = profiler_.options;
  Bookkeeper& books_ = profiler_.books;
  std::optional<Allocator> allocator_;
  std::optional<MappedPages> pages_;
  ClientBlocks client_blocks_{profiler_};
  std::string path_;
  bool needs_profile_ = true;  // at an exec
};

}  // namespace

void register_tool() {
  tool::add(
      {.info = {"massif", "Massif, a heap profiler"}, .make = tool::make<Massif>, .replaces_malloc = true});
}

}  // namespace mylna::massif
