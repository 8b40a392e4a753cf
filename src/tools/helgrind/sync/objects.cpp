#include "tools/helgrind/sync/objects.h"

namespace mylna::helgrind {
namespace {

constexpr std::uint64_t kFewPages = 64 * kPageSize;

}  // namespace

SyncObject& SyncObjects::add(guest::Thread& thread, Address address, SyncObject::Kind kind) {
  if (!is_used_[address].load(std::memory_order_relaxed)) {
    thread.save_extended_state();
    const std::lock_guard lock(pages_mutex_);
    pages_.insert(page_down(address));
    is_used_[address] = true;
  }
  const Pool::Handle handle = pool_.allocate(sizeof(SyncObject));
  SyncObject& object = *new (&at(handle)) SyncObject{address, heads_[address].load(), kind};
  heads_[address].store(handle, std::memory_order_relaxed);
  return object;
}

void SyncObjects::remove(SyncObject& object) {
  Pool::Handle handle = heads_[object.address];
  if (&at(handle) == &object) {
    heads_[object.address].store(object.next, std::memory_order_relaxed);
  } else {
    while (&at(at(handle).next) != &object) handle = at(handle).next;
    handle = std::exchange(at(handle).next, object.next);
  }
  clocks_.discard(object.clock);
  clocks_.discard(object.second);
  pool_.free(handle, sizeof(SyncObject));
}

bool SyncObjects::may_have_any(Range range) const {
  if (range.size() > kFewPages) return true;
  for (Address page = page_down(range.start); page < range.end; page += kPageSize) {
    if (is_used_[page].load(std::memory_order_relaxed)) return true;
  }
  return false;
}

void SyncObjects::for_each_within(Range range, const std::function<void(SyncObject&)>& visit) {
  const auto scan = [&](Range part) {
    for (Address granule = align_down(part.start, kGranule); granule < part.end; granule += kGranule) {
      if (!has_any(granule)) continue;
      const std::lock_guard lock(lock_of(granule));
      for_each_in(granule, [&](SyncObject& object) {
        if (range.contains(object.address)) visit(object);
      });
    }
  };
  if (range.size() <= kPageSize) return scan(range);
  std::vector<Address> pages;
  {
    const std::lock_guard lock(pages_mutex_);
    pages.assign(pages_.lower_bound(page_down(range.start)), pages_.lower_bound(range.end));
  }
  for (const Address page : pages) scan(range.clipped_to(Range::sized(page, kPageSize)));
}

}  // namespace mylna::helgrind
