#include "tools/massif/mapped_pages.h"

namespace mylna::massif {
namespace {

Change::Part pages_of(Range range, StackId site) {
  return {site, static_cast<std::uint32_t>(range.size() / kPageSize),
          static_cast<std::int64_t>(range.size())};
}

}  // namespace

void MappedPages::on_mapped(guest::Thread& thread, Range range) {
  if (guest::kMainStackZone.contains(range)) return;
  if (thread.regs.rip == 0) return add(thread, range, 0);  // the program is being loaded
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
  profiler_.record(thread, {.acquired = pages_of(range, site)});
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
    profiler_.record(thread, {.released = pages_of({next->first, next->second.end}, next->second.site)}, [&] {
      return thread.regs.rip == 0 ? 0 : profiler_.stack_at(thread, thread.regs.rip - 1);
    });
    next = regions_.erase(next);
  }
}

}  // namespace mylna::massif
