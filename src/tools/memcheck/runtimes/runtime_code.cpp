#include "tools/memcheck/runtimes/runtime_code.h"

#include <mutex>
#include <vector>

#include "guest/memory.h"
#include "tools/memcheck/checker.h"

namespace mylna::memcheck {
namespace {

// Guarded by the address space's lock, which a fork already takes care of.
std::vector<std::pair<Range, RuntimeModule>> runtime_ranges;
std::atomic<bool> has_runtime_ranges = false;

void add_runtime_range(Range range, RuntimeModule kind) {
  const auto lock = checker().process.space.lock();
  runtime_ranges.emplace_back(range, kind);
  has_runtime_ranges = true;
}

}  // namespace

bool excuses_runtimes() { return checker().process.options.default_suppressions; }

bool is_generated(Address pc) {
  const auto mapping = checker().process.space.find(pc);
  return mapping && mapping->kind != guest::Mapping::Kind::kModule;
}

void note_runtime_module(const guest::Module& module, const debuginfo::ElfImage& image) {
  if (module.soname.starts_with("libruby")) return add_runtime_range(module.range, RuntimeModule::kRuby);
  if (module.soname.starts_with("libgc.so"))
    return add_runtime_range(module.range, RuntimeModule::kCollector);
  if (image.find_section(".go.buildinfo") != nullptr || image.find_section(".gopclntab") != nullptr)
    return add_runtime_range(module.range, RuntimeModule::kGo);
  if (module.role != guest::Module::Role::kProgram) return;
  // Either may be linked into the program.
  image.for_each_symbol([&](const debuginfo::ElfSymbol& symbol) {
    if (symbol.name == "rb_gc_mark_locations") add_runtime_range(module.range, RuntimeModule::kRuby);
    if (symbol.name.starts_with("GC_mark_from") || symbol.name.starts_with("GC_push_"))
      add_runtime_range(Range::sized(symbol.value + module.bias, symbol.size), RuntimeModule::kCollector);
  });
}

void forget_runtime_module(const guest::Module& module) {
  const auto lock = checker().process.space.lock();
  std::erase_if(runtime_ranges, [&](const auto& each) { return each.first.overlaps(module.range); });
}

RuntimeModule runtime_module_at(Address pc) {
  if (!has_runtime_ranges) return RuntimeModule::kNone;
  const auto lock = checker().process.space.lock();
  for (const auto& [range, kind] : runtime_ranges) {
    if (range.contains(pc)) return kind;
  }
  return RuntimeModule::kNone;
}

// Go's ABI keeps the running goroutine in r14. That starts with the bounds of its stack, and points to its
// thread, which starts with the goroutine that the runtime does its own work on.
GoCode go_code_of(const guest::Thread& thread) {
  constexpr std::uint64_t kThreadOffset = 48;
  const Address goroutine = thread.regs.gpr[x86::kR14];
  const auto stack = guest::read<Range>(goroutine);
  if (!stack || thread.sp() < stack->start || thread.sp() >= stack->end) return GoCode::kForeign;
  const auto first = guest::read<Address>(guest::read<Address>(goroutine + kThreadOffset).value_or(0));
  return !first ? GoCode::kForeign : *first == goroutine ? GoCode::kRuntime : GoCode::kGoroutine;
}

}  // namespace mylna::memcheck
