#include "tools/memcheck/bounds/checks/filling_calls.h"

#include <set>

#include "guest/memory.h"
#include "tools/memcheck/bounds/bounds.h"
#include "tools/memcheck/bounds/checks/ranges.h"
#include "tools/memcheck/checker.h"

namespace mylna::memcheck::bounds {
namespace {

// The buffer is the first argument of each.
struct FillingFunction {
  enum class Result : std::uint8_t {
    kLength,      // without the terminator, and negative for a failure
    kFullLength,  // the same, if the second argument had set no limit
    kText,        // the buffer, or null
    kItems,       // of the size that the second argument gives
  };
  std::string_view name;
  Result result;
  int character_size = 1;
};

using enum FillingFunction::Result;
constexpr auto kFillingFunctions = std::to_array<FillingFunction>({
    {"sprintf", kLength},
    {"vsprintf", kLength},
    {"__sprintf_chk", kLength},
    {"__vsprintf_chk", kLength},
    {"snprintf", kFullLength},
    {"vsnprintf", kFullLength},
    {"__snprintf_chk", kFullLength},
    {"__vsnprintf_chk", kFullLength},
    {"swprintf", kLength, sizeof(wchar_t)},
    {"vswprintf", kLength, sizeof(wchar_t)},
    {"__swprintf_chk", kLength, sizeof(wchar_t)},
    {"__vswprintf_chk", kLength, sizeof(wchar_t)},
    {"strftime", kLength},
    {"fgets", kText},
    {"gets", kText},
    {"fread", kItems},
});

// Those of the first C library. Written before its code runs.
std::array<Address, kFillingFunctions.size()> filling_entries;
Range filling_library;

struct FillingCall {
  const FillingFunction* function;  // null if none is under way
  Address return_slot, return_address;
  Address buffer;
  std::uint64_t second_argument;
};
thread_local FillingCall filling_call;

// Where such calls have returned to with a buffer outside the heap.
struct ReturnSites {
  std::mutex mutex;
  std::set<Address> all;
  std::atomic<bool> any = false;
  std::array<std::atomic<Address>, 61> recent{};
};
ReturnSites& return_sites = *new ReturnSites;

void watch_return(tool::LeafCall call, Address site) {
  std::atomic<Address>& recent = return_sites.recent[site % return_sites.recent.size()];
  if (recent.load(std::memory_order_relaxed) == site) return;
  call.with_libraries();
  std::unique_lock lock(return_sites.mutex);
  const bool is_new = return_sites.all.insert(site).second;
  return_sites.any = true;
  lock.unlock();
  if (is_new) checker().process.translations->reinstrument(Range::sized(site, 1));
  recent = site;
}

void begin_filling_call(tool::LeafCall call, const FillingFunction& function) {
  const guest::Thread& thread = call.thread;
  const Address buffer = thread.argument(0), site = thread.frame_top->return_address;
  // One may be built on another.
  if (buffer >= guest::kHeapZone.start || thread.frame_top->sp() != thread.sp() || !has_variables(site) ||
      (filling_call.return_slot > thread.sp() && is_in_filling_call(thread)))
    return;
  filling_call = {&function, thread.sp(), site, buffer, thread.argument(1)};
  watch_return(call, site);
}

std::uint64_t filled_bytes(const FillingCall& call, std::uint64_t result) {
  const auto length = static_cast<std::int32_t>(result);
  switch (call.function->result) {
    case kLength: return length <= 0 ? 0 : (length + std::uint64_t{1}) * call.function->character_size;
    case kFullLength: return length < 0 ? 0 : std::min(length + std::uint64_t{1}, call.second_argument);
    case kText: return result == 0 ? 0 : guest::string_length(call.buffer).value_or(0) + 1;
    case kItems: return result * call.second_argument;
  }
  return 0;
}

void end_filling_call(tool::LeafCall leaf) {
  guest::Thread& thread = leaf.thread;
  const FillingCall& call = filling_call;
  if (call.function == nullptr || call.return_address != leaf.pc ||
      call.return_slot + sizeof(Address) != thread.sp())
    return;
  if (call.function->result == kText) leaf.with_libraries();
  const Range written = Range::sized(call.buffer, filled_bytes(call, thread.gpr(x86::kRax)));
  const Address callee =
      filling_entries[std::exchange(filling_call.function, nullptr) - kFillingFunctions.data()];
  if (written.size() <= 1) return;
  // The line and the block are those of the call.
  thread.regs.rip = leaf.pc - 1;
  check_filled_span(thread, object_at(thread, written.start), written, callee);
  thread.regs.rip = leaf.pc;
}

}  // namespace

void note_filling_functions(const guest::Module& c_library, const debuginfo::ElfImage& image) {
  if (!filling_library.empty()) return;
  const auto dynamic = image.dynamic_symbols();
  const auto table = c_library.role == guest::Module::Role::kProgram ? image.static_symbols() : dynamic;
  for (const Elf64_Sym& symbol : table.entries) {
    if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF) continue;
    const auto* found = std::ranges::find(kFillingFunctions, table.name_of(symbol), &FillingFunction::name);
    if (found != kFillingFunctions.end())
      filling_entries[found - kFillingFunctions.begin()] = symbol.st_value + c_library.bias;
  }
  filling_library = c_library.range;
}

void instrument_filling_calls(ir::Region& region, const x86::Instruction& first) {
  if (filling_library.contains(first.pc)) {
    if (const auto* entry = std::ranges::find(filling_entries, first.pc); entry != filling_entries.end())
      region.before(first).call<begin_filling_call>(&kFillingFunctions[entry - filling_entries.begin()]);
  }
  if (!return_sites.any || !has_variables(first.pc)) return;
  const std::lock_guard lock(return_sites.mutex);
  if (return_sites.all.contains(first.pc)) region.before(first).call<end_filling_call>();
}

bool is_in_filling_call(const guest::Thread& thread) {
  if (filling_call.function == nullptr) return false;
  // It may have been left by longjmp.
  const auto frames = thread.calls.frames();
  for (auto frame = frames.rbegin(); frame != frames.rend() && frame->sp() <= filling_call.return_slot;
       ++frame) {
    if (frame->sp() == filling_call.return_slot && frame->return_address == filling_call.return_address)
      return true;
  }
  filling_call.function = nullptr;
  return false;
}

}  // namespace mylna::memcheck::bounds
