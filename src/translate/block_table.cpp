#include "translate/block_table.h"

#include <utility>

namespace mylna::translate {

std::atomic<Block*>& BlockTable::Slots::place(Address pc, Entry entry) {
  constexpr std::uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
  std::size_t index = (pc * 4 + static_cast<int>(entry)) * kGoldenRatio >> (64 - bits);
  for (;; index = (index + 1) & (slot.size() - 1)) {
    const Block* block = slot[index].load(std::memory_order_acquire);
    if (block == nullptr || (block->pc == pc && block->entry == entry)) return slot[index];
  }
}

Block* BlockTable::find(Address pc, Entry entry) const {
  Block* block = current_.load(std::memory_order_acquire)->place(pc, entry).load(std::memory_order_acquire);
  // Another block may have taken the empty slot in between.
  return block != nullptr && block->pc == pc && block->entry == entry && !block->dead ? block : nullptr;
}

void BlockTable::add(Block& block) {
  Slots* slots = current_;
  if (2 * used_ > slots->slot.size()) {
    Slots* larger = generations_.emplace_back(std::make_unique<Slots>(slots->bits + 2)).get();
    for (Block* each : slots->slot) {
      if (each != nullptr) larger->place(each->pc, each->entry).store(each, std::memory_order_relaxed);
    }
    current_ = slots = larger;
  }
  std::atomic<Block*>& place = slots->place(block.pc, block.entry);
  if (place == nullptr) ++used_;
  place.store(&block, std::memory_order_release);
  if (block.guest_size != 0) block.next_in_page = std::exchange(by_page_[page_down(block.pc)], &block);
}

std::vector<Block*> BlockTable::remove(Range range) {
  std::vector<Block*> removed;
  // No block is longer than a page.
  auto page = by_page_.lower_bound(page_down(std::max(range.start, kPageSize)) - kPageSize);
  while (page != by_page_.end() && page->first < range.end) {
    for (Block** next = &page->second; *next != nullptr;) {
      Block* block = *next;
      block->dead = range.overlaps(Range::sized(block->pc, block->guest_size));
      if (block->dead) {
        removed.push_back(block);
        *next = block->next_in_page;
      } else {
        next = &block->next_in_page;
      }
    }
    page = page->second == nullptr ? by_page_.erase(page) : std::next(page);
  }
  return removed;
}

void BlockTable::clear() {
  constexpr int kFirstBits = 14;
  generations_.clear();
  current_ = generations_.emplace_back(std::make_unique<Slots>(kFirstBits)).get();
  used_ = 0;
  by_page_.clear();
}

}  // namespace mylna::translate
