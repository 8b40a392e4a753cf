#include "tools/memcheck/heap/client_blocks.h"

#include <algorithm>

#include "toolkit/errors/addresses.h"
#include "tools/memcheck/checker.h"
#include "tools/memcheck/shadow/addressability.h"
#include "tools/memcheck/shadow/shadow.h"

namespace mylna::memcheck {
namespace {

constexpr std::size_t kRememberedClientFrees = 1 << 16;

Range with_red_zones(const ClientBlock& block) {
  return {block.range.start - block.red_zone, block.range.end + block.red_zone};
}

// The smallest that holds the address wins; then one whose red zone does.
class NearestClientBlock {
 public:
  explicit NearestClientBlock(Address address, std::uint64_t least_reach = 1)
      : address_(address), least_reach_(least_reach) {}

  void consider(const ClientBlock& block, std::string_view noun, std::string_view state) {
    const std::uint64_t reach = std::max(block.red_zone, least_reach_);
    if (address_ + reach < block.range.start || address_ >= block.range.end + reach) return;
    const std::uint64_t rank = block.range.size() + (block.range.contains(address_) ? 0 : 2 * reach);
    if (rank >= rank_) return;
    rank_ = rank;
    block_ = &block;
    noun_ = noun;
    state_ = state;
  }

  std::vector<report::Note> notes() const {
    if (block_ == nullptr) return {};
    std::string place = toolkit::place_in_block(address_, block_->range, noun_, state_);
    const report::Stack allocated = checker().stack_of(block_->allocated_at);
    if (block_->freed_at == 0) return {{std::move(place), allocated}};
    return {{std::move(place), checker().stack_of(block_->freed_at)}, {"Block was alloc'd at", allocated}};
  }

  const ClientBlock* block() const { return block_; }

 private:
  Address address_;
  std::uint64_t least_reach_;
  std::uint64_t rank_ = UINT64_MAX;
  const ClientBlock* block_ = nullptr;
  std::string_view noun_, state_;
};

}  // namespace

ClientBlocks& client_blocks() {
  static auto* const instance = new ClientBlocks;
  return *instance;
}

void ClientBlocks::insert(Table& table, const ClientBlock& block, bool zeroed) {
  // A newer block at the same address comes first: it lies inside the older.
  table.emplace_hint(table.lower_bound(block.range.start), block.range.start, block);
  checker().memory_tree.note_allocation(block.allocated_at, toolkit::MemoryTree::block(block.range.size()));
  ++totals_.allocations;
  totals_.bytes += block.range.size();
  mark_memory({block.range.start - block.red_zone, block.range.start}, shadow::kNoAccess);
  mark_memory(block.range, zeroed ? shadow::kDefined : shadow::kUndefined);
  mark_memory(Range::sized(block.range.end, block.red_zone), shadow::kNoAccess);
}

ClientBlocks::Table::iterator ClientBlocks::retire(Table& table, Table::iterator entry, toolkit::StackId at) {
  mark_memory(with_red_zones(entry->second), shadow::kNoAccess);
  if (freed_.size() == kRememberedClientFrees) freed_.pop_front();
  freed_.emplace_back(entry->second).freed_at = at;
  checker().memory_tree.note_free(at, toolkit::MemoryTree::block(entry->second.range.size()));
  ++totals_.frees;
  return table.erase(entry);
}

ClientBlocks::Table::iterator ClientBlocks::retire_chunk(Pool& pool, Table::iterator chunk,
                                                         toolkit::StackId at) {
  const Range range = chunk->second.range;
  auto inner = pool.settings.frees_inner_blocks ? blocks_.lower_bound(range.start) : blocks_.end();
  while (inner != blocks_.end() && inner->first < range.end)
    inner = range.contains(inner->second.range) ? retire(blocks_, inner, at) : std::next(inner);
  return retire(pool.chunks, chunk, at);
}

void ClientBlocks::add_block(const ClientBlock& block, bool zeroed) {
  const std::lock_guard lock(mutex_);
  insert(blocks_, block, zeroed);
}

bool ClientBlocks::free_block(Address start, std::uint64_t red_zone, toolkit::StackId at) {
  const std::lock_guard lock(mutex_);
  const auto entry = blocks_.lower_bound(start);
  if (entry == blocks_.end() || entry->first != start) return false;
  entry->second.red_zone = red_zone;
  retire(blocks_, entry, at);
  return true;
}

bool ClientBlocks::resize_block(Range old, std::uint64_t size, std::uint64_t red_zone) {
  const std::lock_guard lock(mutex_);
  const auto entry = blocks_.lower_bound(old.start);
  if (entry == blocks_.end() || entry->second.range != old || size == 0) return false;
  const Range range = entry->second.range = Range::sized(old.start, size);
  checker().memory_tree.note_free(entry->second.allocated_at, toolkit::MemoryTree::block(old.size()));
  checker().memory_tree.note_allocation(entry->second.allocated_at, toolkit::MemoryTree::block(size));
  mark_memory({old.end, range.end}, shadow::kUndefined);
  mark_memory({range.end, std::max(old.end, range.end) + red_zone}, shadow::kNoAccess);
  return true;
}

ClientBlocks::Pool* ClientBlocks::find_pool(Address anchor) {
  const auto found = pools_.find(anchor);
  return found == pools_.end() ? nullptr : &found->second;
}

bool ClientBlocks::create_pool(Address anchor, const PoolSettings& settings) {
  const std::lock_guard lock(mutex_);
  return pools_.try_emplace(anchor, Pool{settings}).second;
}

bool ClientBlocks::destroy_pool(Address anchor) {
  const std::lock_guard lock(mutex_);
  const auto pool = pools_.extract(anchor);
  if (!pool) return false;
  for (const auto& [start, chunk] : pool.mapped().chunks)
    mark_memory(with_red_zones(chunk), shadow::kNoAccess);
  return true;
}

bool ClientBlocks::has_pool(Address anchor) const {
  const std::lock_guard lock(mutex_);
  return pools_.contains(anchor);
}

bool ClientBlocks::move_pool(Address from, Address to) {
  const std::lock_guard lock(mutex_);
  auto pool = pools_.extract(from);
  if (!pool) return false;
  pools_.insert_or_assign(to, std::move(pool.mapped()));
  return true;
}

bool ClientBlocks::add_chunk(Address anchor, Range range, toolkit::StackId at) {
  const std::lock_guard lock(mutex_);
  Pool* pool = find_pool(anchor);
  if (pool != nullptr) insert(pool->chunks, {range, at, 0, pool->settings.red_zone}, pool->settings.zeroes);
  return pool != nullptr;
}

bool ClientBlocks::free_chunk(Address anchor, Address start, toolkit::StackId at) {
  const std::lock_guard lock(mutex_);
  Pool* pool = find_pool(anchor);
  if (pool == nullptr || !pool->chunks.contains(start)) return false;
  retire_chunk(*pool, pool->chunks.lower_bound(start), at);
  return true;
}

bool ClientBlocks::change_chunk(Address anchor, Address start, Range range) {
  const std::lock_guard lock(mutex_);
  Pool* pool = find_pool(anchor);
  if (pool == nullptr || !pool->chunks.contains(start)) return false;
  auto chunk = pool->chunks.extract(start);
  chunk.key() = range.start;
  chunk.mapped().range = range;
  pool->chunks.insert(std::move(chunk));
  return true;
}

bool ClientBlocks::trim_pool(Address anchor, Range kept, toolkit::StackId at) {
  const std::lock_guard lock(mutex_);
  Pool* pool = find_pool(anchor);
  if (pool == nullptr) return false;
  Table cut;
  for (auto chunk = pool->chunks.begin(); chunk != pool->chunks.end();) {
    ClientBlock block = chunk->second;
    if (kept.contains(block.range) && !kept.empty()) {
      ++chunk;
    } else if (kept.empty() || !kept.overlaps(block.range)) {
      chunk = retire_chunk(*pool, chunk, at);
    } else {
      mark_memory({block.range.start, kept.start}, shadow::kNoAccess);
      mark_memory({kept.end, block.range.end}, shadow::kNoAccess);
      block.range = block.range.clipped_to(kept);
      cut.emplace(block.range.start, block);
      chunk = pool->chunks.erase(chunk);
    }
  }
  pool->chunks.merge(cut);
  return true;
}

std::uint64_t ClientBlocks::add_name(Range range, std::string name, toolkit::StackId at) {
  const std::lock_guard lock(mutex_);
  names_[next_handle_] = {{range, at}, std::move(name)};
  return next_handle_++;
}

bool ClientBlocks::discard_name(std::uint64_t handle) {
  const std::lock_guard lock(mutex_);
  return names_.erase(handle) != 0;
}

std::vector<report::Note> ClientBlocks::describe(Address address) const {
  const std::lock_guard lock(mutex_);
  NearestClientBlock nearest(address);
  for (const auto& [handle, name] : names_) nearest.consider(name.block, name.text, "client-defined");
  if (nearest.block() != nullptr) return nearest.notes();
  for (const auto& [start, block] : blocks_) nearest.consider(block, "block", "alloc'd");
  for (const auto& [anchor, pool] : pools_) {
    for (const auto& [start, chunk] : pool.chunks) nearest.consider(chunk, "block", "client-defined");
  }
  // Memory that is addressable has been handed out again since.
  if (address >= guest::kGuestEnd || shadow::addressable_prefix(Range::sized(address, 1)) != 0)
    return nearest.notes();
  const auto freed = std::find_if(freed_.rbegin(), freed_.rend(), [address](const ClientBlock& block) {
    return block.range.contains(address);
  });
  const ClientBlock* live = nearest.block();
  if (freed == freed_.rend() || (live != nullptr && !live->range.contains(freed->range)))
    return nearest.notes();
  // So has a part of the freed block, and the access is more likely an overrun of that.
  NearestClientBlock successor(address, freed->range.size());
  const auto consider_successors = [&](const Table& table, std::string_view state) {
    for (const auto& [start, block] : table) {
      if (block.range.overlaps(freed->range) && !block.range.contains(address))
        successor.consider(block, "block", state);
    }
  };
  consider_successors(blocks_, "alloc'd");
  for (const auto& [anchor, pool] : pools_) consider_successors(pool.chunks, "client-defined");
  if (successor.block() != nullptr) return successor.notes();
  nearest.consider(*freed, "block", "free'd");
  return nearest.notes();
}

std::vector<ClientBlock> ClientBlocks::innermost_live() const {
  const std::lock_guard lock(mutex_);
  std::vector<ClientBlock> all;
  for (const auto& [anchor, pool] : pools_) {
    for (const auto& [start, chunk] : pool.chunks) all.push_back(chunk);
  }
  for (const auto& [start, block] : blocks_) all.push_back(block);
  std::stable_sort(all.begin(), all.end(), [](const ClientBlock& a, const ClientBlock& b) {
    return a.range.start != b.range.start ? a.range.start < b.range.start : a.range.end > b.range.end;
  });
  std::vector<ClientBlock> innermost;
  for (const ClientBlock& block : all) {
    if (!innermost.empty() && innermost.back().range.end > block.range.start) innermost.pop_back();
    innermost.push_back(block);
  }
  return innermost;
}

toolkit::Heap::Totals ClientBlocks::totals() const {
  const std::lock_guard lock(mutex_);
  return totals_;
}

}  // namespace mylna::memcheck
