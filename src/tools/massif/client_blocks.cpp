#include "tools/massif/client_blocks.h"

namespace mylna::massif {
namespace {

// The codes of valgrind.h.
constexpr std::uint64_t kMallocLike = 0x1301, kFreeLike = 0x1302, kResizeInPlace = 0x130b;

}  // namespace

bool ClientBlocks::serve(guest::Thread& thread, const tool::ClientRequest& request) {
  const std::uint64_t code = request[0];
  if (code != kMallocLike && code != kFreeLike && code != kResizeInPlace) return false;
  const Address start = request[1];
  const std::uint64_t size = code == kFreeLike ? 0 : request[code == kMallocLike ? 2 : 3];
  if (start == 0 || !guest::in_guest_space(start, size)) return true;

  const std::lock_guard lock(mutex_);
  Address& last_block = state_of(thread).last_block;
  Change change{.short_lived = code == kFreeLike && last_block == start};
  if (const auto old = blocks_.extract(start)) {
    change.released = old.mapped();
  } else if (code != kMallocLike) {
    return true;
  }
  if (code != kFreeLike) {
    last_block = start;
    const StackId stack = profiler_.stack_at(thread, thread.regs.rip);
    if (!profiler_.call_sites.is_ignored(stack))
      blocks_[start] = change.acquired = {stack, 1, static_cast<std::int64_t>(size)};
  }
  change.extra =
      (std::int64_t{change.acquired.blocks} - change.released.blocks) * profiler_.options.heap_admin;
  if (change.acquired.blocks + change.released.blocks != 0)
    profiler_.record(thread, change, [&] { return profiler_.stack_at(thread, thread.regs.rip); });
  return true;
}

}  // namespace mylna::massif
