#include "toolkit/errors/addresses.h"

#include <fmt/core.h>

#include "base/text.h"

namespace mylna::toolkit {
namespace {

using report::Note;

std::uint64_t distance(const HeapBlock& block, Address address) {
  if (!block || block.record->state == BlockRecord::State::kUnused) return UINT64_MAX;
  return address < block.start ? block.start - address : address - std::min(address, block.range().end);
}

std::optional<Note> describe_frame(const tool::Process& process, const guest::Thread& thread,
                                   Address address) {
  if (address < thread.sp())
    return Note{fmt::format("{} bytes below stack pointer", with_commas(thread.sp() - address))};
  Address pc = thread.regs.rip;
  int number = 0;
  const auto frames = thread.calls.frames();
  for (auto frame = frames.rbegin(); frame != frames.rend(); pc = frame++->return_address - 1, ++number) {
    if (address >= frame->sp()) continue;
    const auto module = process.modules.find(pc);
    if (!module) break;
    debuginfo::Symbolizer& symbolizer = process.symbolizer;
    const Address start = symbolizer.resolve(*module, pc).back().function_start;
    if (start == 0) break;
    const debuginfo::Frame function = symbolizer.resolve(*module, start).back();
    return Note{fmt::format("in frame #{}, created by {} ({}:{})", number, function.function,
                            function.file.empty() ? "???" : function.file,
                            function.file.empty() ? "" : std::to_string(function.line))};
  }
  return std::nullopt;
}

std::vector<Note> describe_stack(tool::Process& process, const guest::Thread& asking, Address address) {
  int owner = 0;
  process.world.for_each_thread([&](guest::Thread& thread) {
    const Range home = thread.calls.home();
    if (home.contains(address) && !home.empty()) owner = thread.number;
  });
  if (owner == 0) return {};
  std::vector<Note> notes{{fmt::format("Address {:#x} is on thread {}'s stack", address, owner)}};
  // The frames of another thread are changing.
  if (owner == asking.number && asking.calls.home().contains(asking.sp())) {
    if (auto frame = describe_frame(process, asking, address)) notes.push_back(std::move(*frame));
  }
  return notes;
}

std::string describe_mapping(const tool::Process& process, Address address) {
  const auto mapping = process.space.find(address);
  if (!mapping) return "not stack'd, malloc'd or (recently) free'd";
  if (const auto module = process.modules.find(address)) {
    if (const auto symbol = process.symbolizer.data_symbol(*module, address)) {
      return fmt::format("{} bytes inside data symbol \"{}\"", with_commas(symbol->offset), symbol->name);
    }
  }
  if (mapping->kind == guest::Mapping::Kind::kHeap)
    return "in the heap, outside every block that is allocated or was freed recently";
  if (mapping->kind == guest::Mapping::Kind::kBreak) {
    return fmt::format("in the brk data segment {:#x}-{:#x}", mapping->range.start, mapping->range.end - 1);
  }
  return fmt::format("in a {}{}{} {} segment", mapping->allows(PROT_READ) ? 'r' : '-',
                     mapping->allows(PROT_WRITE) ? 'w' : '-', mapping->allows(PROT_EXEC) ? 'x' : '-',
                     mapping->path ? "mapped file " + *mapping->path : "anonymous");
}

}  // namespace

std::string place_in_block(Address address, Range block, std::string_view noun, std::string_view state) {
  const bool before = address < block.start, after = address >= block.end;
  const std::uint64_t offset = before ? block.start - address : address - (after ? block.end : block.start);
  return fmt::format("Address {:#x} is {} bytes {} a {} of size {} {}", address, with_commas(offset),
                     before  ? "before"
                     : after ? "after"
                             : "inside",
                     noun, with_commas(block.size()), state);
}

HeapBlock nearest_block(const Allocator& allocator, Address address) {
  constexpr std::uint64_t kReach = 256;
  const Heap& heap = allocator.heap;
  HeapBlock best = heap.find(address);
  if (distance(best, address) <= allocator.process.options.redzone_size) return best;
  // An overrun is likelier than an underrun.
  for (std::uint64_t offset = 16; offset <= kReach; offset += 16) {
    const HeapBlock below = heap.find(address - offset);
    if (distance(below, address) <= distance(best, address) && below.is_live()) best = below;
  }
  for (std::uint64_t offset = 16; offset <= kReach && distance(best, address) == UINT64_MAX; offset += 16)
    best = heap.find(address + offset);
  return distance(best, address) == UINT64_MAX ? HeapBlock{} : best;
}

std::vector<Note> describe_block(const Allocator& allocator, const HeapBlock& block, Address address,
                                 options::KeepStacks keep) {
  using enum options::KeepStacks;
  const BlockRecord& record = *block.record;
  const std::string place =
      place_in_block(address, block.range(), "block", block.is_live() ? "alloc'd" : "free'd");
  const bool has_allocation = keep != kNone && keep != kFree;
  const report::Stack allocated =
      has_allocation ? allocator.stack_of(record.allocated_at, record.allocator) : report::Stack{};
  if (block.is_live()) return {{place, allocated}};
  const bool has_free = keep != kNone && keep != kAlloc;
  std::vector<Note> notes{
      {place, has_free ? allocator.stack_of(record.freed_at, record.deallocator) : report::Stack{}}};
  if (has_allocation && keep != kAllocThenFree) notes.push_back({"Block was alloc'd at", allocated});
  return notes;
}

std::vector<Note> describe_address(tool::Process& process, const guest::Thread& thread, Address address) {
  if (auto notes = describe_stack(process, thread, address); !notes.empty()) return notes;
  return {{fmt::format("Address {:#x} is {}", address, describe_mapping(process, address))}};
}

std::vector<Note> describe_address(const Allocator& allocator, const guest::Thread& thread, Address address,
                                   options::KeepStacks keep) {
  if (const HeapBlock block = nearest_block(allocator, address))
    return describe_block(allocator, block, address, keep);
  return describe_address(allocator.process, thread, address);
}

}  // namespace mylna::toolkit
