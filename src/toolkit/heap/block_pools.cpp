#include "toolkit/heap/block_pools.h"

#include <charconv>

#include "guest/layout.h"
#include "guest/memory.h"

namespace mylna::toolkit {
namespace {

// The pool that mallctl empties for the name "arena.N.reset" or "arena.N.destroy"; 0 for any other.
Address pool_emptied_by(const std::string& name) {
  constexpr std::string_view kPrefix = "arena.";
  if (!name.starts_with(kPrefix)) return 0;
  unsigned arena = 0;
  const auto [rest, error] = std::from_chars(&name[kPrefix.size()], name.data() + name.size(), arena);
  const std::string_view action = rest;
  return error == std::errc{} && (action == ".reset" || action == ".destroy") ? Address{arena} + 1 : 0;
}

}  // namespace

void BlockPools::join(Address pool, Address block) {
  const std::lock_guard lock(mutex_);
  is_used_ = true;
  blocks_[pool].insert(block);
  pools_[block] = pool;
}

// Needs the lock.
std::set<Address> BlockPools::remove(Address pool) {
  auto removed = blocks_.extract(pool);
  if (!removed) return {};
  for (const Address block : removed.mapped()) pools_.erase(block);
  return std::move(removed.mapped());
}

[[gnu::noinline]] void BlockPools::forget(Address block) {
  const std::lock_guard lock(mutex_);
  if (const auto entry = pools_.extract(block)) blocks_[entry.mapped()].erase(block);
  remove(block);  // a heap is itself a block
  is_used_ = !pools_.empty();
}

bool BlockPools::contains(Address pool, Address block) const {
  const std::lock_guard lock(mutex_);
  const auto entry = pools_.find(block);
  // A thread's first heap, which is no block, has all that the others do not.
  return entry == pools_.end() ? !guest::kHeapZone.contains(pool) : entry->second == pool;
}

Address BlockPools::next(Address pool, Address after) const {
  const std::lock_guard lock(mutex_);
  const auto entry = blocks_.find(pool);
  if (entry == blocks_.end()) return 0;
  const auto found = entry->second.upper_bound(after);
  return found == entry->second.end() ? 0 : *found;
}

std::set<Address> BlockPools::follow(AllocatorFunction::Operation operation,
                                     const AllocatorArguments& arguments, Address& default_pool) {
  using enum AllocatorFunction::Operation;
  const Address pool = operation == kControl
                           ? pool_emptied_by(guest::read_string(arguments.pointer()).value_or(""))
                           : arguments.pool();
  if (operation == kSetDefaultPool) {
    default_pool = pool;
    return {};
  }
  if (default_pool == pool) default_pool = 0;
  const std::lock_guard lock(mutex_);
  std::set<Address> blocks = remove(pool);
  if (operation == kDeletePool) blocks.clear();
  return blocks;
}

}  // namespace mylna::toolkit
