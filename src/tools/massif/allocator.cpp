#include "tools/massif/allocator.h"

#include "toolkit/heap/allocator_front_end.h"

namespace mylna::massif {
namespace {

using toolkit::HeapBlock;

constexpr std::uint8_t kIgnoredBlock = 1;  // in BlockRecord::tool_bits

}  // namespace

Allocator::Allocator(Profiler& profiler)
    : profiler_(profiler),
      alignment_(profiler.process.options.alignment),
      admin_bytes_(profiler.options.heap_admin),
      allocator_(profiler.process, profiler.contexts) {}

void Allocator::add_module(const guest::Module& module, const debuginfo::ElfImage& image) {
  if (allocator_.on_module_loaded(*this, module, image).is_opaque)
    toolkit::warn_of_opaque_heap(profiler_.process.log, "profiled");
}

void Allocator::on_allocated(const Call& call, const HeapBlock& block, std::uint64_t /*alignment*/) {
  Change change;
  if (acquire(call.thread, block, change)) profiler_.record(call.thread, change);
}

void Allocator::on_freed(const Call& call, const HeapBlock& block) {
  Change change{.short_lived = state_of(call.thread).last_block == block.start};
  if (release(block, change)) profiler_.record(call.thread, change);
}

void Allocator::on_resized(const Call& call, const HeapBlock& old, const HeapBlock& block) {
  Change change;
  if (release(old, change)) {
    acquire(call.thread, block, change);
    profiler_.record(call.thread, change);
  } else {
    block.record->tool_bits = kIgnoredBlock;
  }
}

bool Allocator::acquire(guest::Thread& thread, const HeapBlock& block, Change& change) {
  state_of(thread).last_block = block.start;
  if (profiler_.call_sites.is_ignored(block.record->allocated_at)) {
    block.record->tool_bits = kIgnoredBlock;
    return false;
  }
  change.acquired = {block.record->allocated_at, 1, static_cast<std::int64_t>(block.size)};
  change.extra += extra_bytes(block);
  return true;
}

bool Allocator::release(const HeapBlock& block, Change& change) const {
  if (block.record->tool_bits == kIgnoredBlock) return false;
  change.released = {block.record->allocated_at, 1, static_cast<std::int64_t>(block.size)};
  change.extra -= extra_bytes(block);
  return true;
}

std::int64_t Allocator::extra_bytes(const HeapBlock& block) const {
  return admin_bytes_ + static_cast<std::int64_t>(-block.size & (alignment_ - 1));
}

}  // namespace mylna::massif
