#include "tools/massif/regions.h"

#include <sys/syscall.h>

namespace mylna::massif {
namespace {

// The codes of valgrind.h.
constexpr std::uint64_t kMallocLike = 0x1301, kFreeLike = 0x1302, kResizeInPlace = 0x130b;

Change::Part pages_of(Range range, StackId site) {
  return {site, static_cast<std::uint32_t>(range.size() / kPageSize),
          static_cast<std::int64_t>(range.size())};
}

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
  if (change.acquired.blocks + change.released.blocks != 0) profiler_.books.record(thread, change);
  return true;
}

void MappedPages::on_mapped(guest::Thread& thread, Range range) {
  if (guest::kMainStackZone.contains(range)) return;
  if (thread.regs.rip == 0) return add(thread, range, 0);  // the program is being loaded
  // mremap tells of the new place first, but the pages are never in both.
  if (thread.gpr(x86::kRax) == SYS_mremap && range.size() == page_up(thread.gpr(x86::kRdx)) &&
      (thread.gpr(x86::kR10) & MREMAP_DONTUNMAP) == 0)
    on_unmapped(thread, Range::sized(thread.gpr(x86::kRdi), page_up(thread.gpr(x86::kRsi))));
  add(thread, range, profiler_.stack_at(thread, thread.regs.rip - 1));
}

// The main stack is mapped whole, where the kernel would let it grow.
void MappedPages::on_kernel_enter(guest::Thread& thread) {
  const Address low = page_down(thread.sp());
  if (low >= main_stack_low_ || !guest::kMainStackZone.contains(low)) return;
  add(thread, {low, main_stack_low_.exchange(low)}, 0);
}

void MappedPages::add(guest::Thread& thread, Range range, StackId site) {
  if (range.empty() || profiler_.call_sites.is_ignored(site)) return;
  const std::lock_guard lock(mutex_);
  on_unmapped(thread, range);
  regions_[range.start] = {range.end, site};
  profiler_.books.record(thread, {.acquired = pages_of(range, site)});
}

void MappedPages::split_at(Address address) {
  const auto next = regions_.lower_bound(address);
  if (next == regions_.begin()) return;
  Region& lower = std::prev(next)->second;
  if (lower.end > address) regions_[address] = {std::exchange(lower.end, address), lower.site};
}

void MappedPages::on_unmapped(guest::Thread& thread, Range range) {
  const std::lock_guard lock(mutex_);
  split_at(range.start);
  split_at(range.end);
  for (auto next = regions_.lower_bound(range.start); next != regions_.end() && next->first < range.end;) {
    profiler_.books.record(thread,
                           {.released = pages_of({next->first, next->second.end}, next->second.site)});
    next = regions_.erase(next);
  }
}

}  // namespace mylna::massif
