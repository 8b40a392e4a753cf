// A whole tool: it counts the bytes that instructions read and write. docs/writing-a-tool.md explains it.

#include <fmt/core.h>

#include <atomic>

#include "guest/accessed_memory.h"
#include "ir/region.h"
#include "tool/registry.h"

namespace mylna::example {
namespace {

struct Settings {
  bool counts_stack = true;
};

// Each thread has its own, so that the adds need no lock.
struct Counts {
  std::uint64_t read, written;
};

// For an access whose size is known only as it runs, such as that of `rep movsb`.
struct Varying {
  x86::Instruction instruction;
  x86::Access access;
};

void count_varying(tool::LeafCall call, const Varying& varying) {
  auto& counts = call.thread.state<Counts>();
  for (const Range range : guest::AccessedRanges(call.thread, varying.instruction, varying.access)) {
    if (varying.access.reads()) counts.read += range.size();
    if (varying.access.writes()) counts.written += range.size();
  }
}

class Example final : public tool::Tool {
 public:
  explicit Example(tool::Process& process)
      : process_(process), settings_(process.options.of_tool<Settings>()) {}

  void instrument(ir::Region& region) override {
    for (const x86::Instruction& instruction : region.instructions()) {
      for (const x86::Access& access : x86::Accesses(instruction)) {
        if (!settings_.counts_stack && access.operand.reg.is(x86::kRsp)) continue;
        ir::Sequence code = region.before(instruction);
        if (!access.is_whole()) {
          code.call<count_varying>(region.keep(Varying{instruction, access}));
          continue;
        }
        if (access.reads()) code.add(MYLNA_STATE_FIELD(Counts, read), access.size());
        if (access.writes()) code.add(MYLNA_STATE_FIELD(Counts, written), access.size());
      }
    }
  }

  void on_thread_exit(guest::Thread& thread) override { collect(thread); }

  void on_program_end(guest::Thread& /*thread*/) override {
    process_.world.for_each_thread([this](guest::Thread& each) { collect(each); });
    process_.log.print(fmt::format("{} bytes read, {} bytes written", read_.load(), written_.load()));
  }

 private:
  void collect(guest::Thread& thread) {
    const Counts counts = std::exchange(thread.state<Counts>(), {});
    read_ += counts.read;
    written_ += counts.written;
  }

  tool::Process& process_;
  const Settings settings_;
  std::atomic<std::uint64_t> read_ = 0, written_ = 0;
};

constexpr options::Row kFlags[] = {
    options::ours({"--count-stack=no|yes", "yes", "count accesses through the stack pointer too",
                   [](options::O o, options::V v) { o.of_tool<Settings>().counts_stack = v.yes(); }}),
};

}  // namespace

void register_tool() {
  tool::add({.info = {"example", "Example, a counter of memory accesses"},
             .make = tool::make<Example>,
             .flags = {.sections = {{"The example tool", "example", kFlags}}}});
}

}  // namespace mylna::example
