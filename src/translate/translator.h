#pragma once

#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "ir/passes/passes.h"
#include "tool/process.h"
#include "translate/assumptions.h"
#include "translate/backend/block_emitter.h"
#include "translate/store/image_folder.h"

namespace mylna::translate {

// Makes host code for guest code on demand, links it, and retires it. There is one in a process.
class Translator final : public tool::Translations {
 public:
  // `special` gets the instructions that need the runtime: system calls, cpuid, client requests.
  Translator(tool::Process& process, Trampolines::Dispatch dispatch, tool::Helper special);

  // Once the tool is set, and before anything is translated.
  void load_stored(const std::string& executable);
  // A `ret` in guest memory, which interceptions return through.
  void set_return_instruction(Address pc) { return_instruction_ = pc; }
  const Trampolines& trampolines() const { return trampolines_; }
  const tool::Site& site(std::uint32_t offset) { return *cache_.records().at<tool::Site>(offset); }

  // A value for the thread's `resume`: null if no instruction can be fetched at `pc`. May stop the world.
  x86::HostCode entry(guest::Thread& thread, Address pc, tool::Version version = tool::Version::kMain);
  // Completes a branch that came to one of the SpecialSites, and sets the thread's rip.
  void complete_branch(guest::Thread& thread, SpecialSite site);
  // The first byte of the instruction at `pc` that is not executable.
  Address fetch_fault_address(Address pc) const { return pc + window_at(pc).from(pc).size(); }

  void intercept(Address pc, const tool::Interception& interception) override;
  void invalidate(Range range) override;
  void reinstrument(Range range) override;
  void forget(Range range) override;
  void flush(guest::Thread& thread) override;
  void store() override;
  bool return_through_dispatcher(guest::Thread& thread) override;
  std::optional<tool::Recovery> recover(Address host_pc) const override { return cache_.recover(host_pc); }
  tool::Abandoned abandoned_at(const guest::Thread& thread, Address host_pc) const override;
  Address interruption_entry() const override { return address_of(trampolines_.interrupted); }
  Address escape_entry() const override { return address_of(trampolines_.escape); }

  std::string statistics() const;

  // For a debugger. While it is on every block polls, so an interrupted thread stops after the present one.
  void set_debugging(bool on);
  // That part alone.
  void poll_in_every_block();
  // A thread that reaches a breakpoint goes to the dispatcher.
  void set_breakpoint(Address pc, bool present);
  bool has_breakpoint(Range range);
  // Calls `helper`, unless it is null, before each instruction that may touch memory; the site's data is
  // the instruction. Blocks then have one instruction.
  void watch_accesses(tool::Helper helper);
  // Code for the instruction at the thread's rip alone, which does not poll. May stop the world.
  x86::HostCode single_step(guest::Thread& thread, tool::Version version);
  bool is_intercepted(Address pc);
  std::uint64_t flush_count() const { return counters_.flushes; }

 private:
  static void on_link(guest::Thread& thread, const tool::Site& site);
  static void on_lazy_branch(guest::Thread& thread, const tool::Site& site);
  static void on_stale_code(guest::Thread& thread, const tool::Site& site);
  static void on_patching_store(guest::Thread& thread, const tool::Site& site);
  static void on_surprise(guest::Thread& thread, const tool::Site& site);

  // These need the lock. `borrowed` is the state of the registers on the way that leads there.
  // In building.cpp.
  Block* find_or_build(Address pc, Entry entry, bool borrowed);  // null without code at `pc`, or room for it
  Block* build_call_entry(Address pc);
  Block* build_with_continuations(Address pc, tool::Version version, bool borrowed);
  Block* build(Address pc, tool::Version version, bool borrowed, Joint& continuation);
  bool may_change_what_follows(const CodeWindow& window, const x86::Instruction& instruction) const;
  std::span<const x86::Instruction> decode_block(const CodeWindow& window, Address pc, tool::Version version);
  std::optional<Expectation> expectation_for(const CodeWindow& window, const x86::Instruction& last);
  bool learn_from_call(const CodeWindow& window, const x86::Instruction& call);
  bool make_lazy_code(LazyCode& lazy, Address pc);
  void optimise_region(std::string* dump);
  void verify_region() const;
  bool is_simple() const;
  Block& add_block(Address pc, Entry entry, bool borrowed);
  void publish_new_blocks();
  // In linking.cpp.
  Block* connect(Link& link);
  x86::HostCode start_for(const Link& link, Block& block);
  void add_incoming(Link& link, Block& block);
  void attach(Link& link, Block& block);
  void fuse(const Joint& joint, Block& block);
  void attach_known_targets(std::span<Link* const> links);
  void unlink_from_other_texts(Block& block);
  // All that depends on the bytes in `range`.
  void retire_changed(Range range);
  // All that runs the code in `range`, which includes the branches that pass over a stub there.
  void retire(Range range);
  // Only the blocks of that code, and those that run on into them.
  void retire_blocks(std::vector<Range> pending);

  // In store/storing.cpp.
  void restore_text_at(Address pc);
  StoredText* text_at(Address pc);
  // One that notes which pages are read.
  CodeWindow noted_window_at(Address pc);
  // After region_ has been emitted.
  void note_translated(Address pc, const CodeWindow& window, bool is_storable);
  void forget_texts(Range range);
  // For good: the code from now on differs in a way that no key tells.
  void stop_storing();

  Block* build_breakpoint(Address pc, tool::Version version, bool borrowed);
  void add_chained_entry(Address pc, bool is_call);
  // In inspection.cpp.
  bool wants_dump(Address pc) const;
  void add_to_perf_map(const Block& block);
  void dump(const Block& block, const std::string& region, x86::HostCode cold_start);

  CodeWindow window_at(Address pc) const;
  x86::HostCode resumption_at(const Block* block) const;

  tool::Process& process_;
  std::recursive_mutex mutex_;
  CodeCache cache_;
  Trampolines trampolines_;
  BranchTables branch_tables_{cache_, trampolines_};
  x86::DecodeCache decoder_;
  FlagLiveness liveness_{decoder_};
  Expectations expectations_{process_.space, decoder_};
  EmitterServices services_;
  BlockTable blocks_{cache_.blocks()};
  std::map<Address, tool::Interception> interceptions_;
  Assumptions assumptions_;
  ir::Region region_{cache_.records()};
  std::vector<ir::Pass> passes_;
  const bool closes_loops_ = ir::is_enabled(ir::kCloseLoops, process_.options.disabled_passes);
  std::set<Address> patching_stores_;
  std::array<x86::Instruction, kMaxBlockInstructions> decoded_;
  // Until publish_new_blocks().
  std::vector<Block*> new_blocks_;
  std::vector<Link*> new_links_;
  std::vector<Range> outdated_;
  Address return_instruction_ = 0;
  std::set<Address> breakpoints_;
  bool stepping_ = false;  // the block being built is single_step's

  std::optional<ImageFolder> folder_;
  std::vector<StoredText> waiting_texts_;  // stored, and not met in this run
  std::map<Address, StoredText> texts_;    // those that have run, by their ends
  StoredText* last_text_ = nullptr;
  std::vector<Range> unstorable_;
  std::set<Address> forgiven_surprises_;

  struct Counters {
    std::uint64_t restored, blocks, instructions, lazy_branches, retired, flushes, cycles;
    std::atomic<std::uint64_t> unknown_returns;
  } counters_{};
};

}  // namespace mylna::translate
