#include "translate/block_table.h"

#include <bit>
#include <utility>

namespace mylna::translate {
namespace {

std::uint32_t key_of(Address pc, Entry entry) { return pc * 4 + static_cast<int>(entry); }

}  // namespace

// Code that lies together is translated together, so it shares a cache line here.
std::size_t BlockTable::Slots::home_of(std::uint32_t key) const {
  constexpr std::uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
  constexpr int kStretchBits = 8, kLineSlots = 8;
  const std::size_t line = ((key >> kStretchBits) * kGoldenRatio >> (64 - bits)) / kLineSlots;
  return line * kLineSlots + (key >> (kStretchBits - 3)) % kLineSlots;
}

// Where the block is or belongs, and what that slot held.
std::pair<std::size_t, BlockTable::Slot> BlockTable::search(const Slots& slots, Address pc,
                                                            Entry entry) const {
  const std::uint32_t key = key_of(pc, entry);
  for (std::size_t index = slots.home_of(key);; index = slots.after(index)) {
    const Slot slot = slots.slot[index].load(std::memory_order_acquire);
    if (slot.block == 0 || (slot.key == key && records_.at<Block>(slot.block)->pc == pc))
      return {index, slot};
  }
}

Block* BlockTable::find(Address pc, Entry entry) const {
  const Slot slot = search(*current_.load(std::memory_order_acquire), pc, entry).second;
  auto* block = records_.at<Block>(slot.block);
  return slot.block != 0 && !block->dead ? block : nullptr;
}

void BlockTable::grow(int bits) {
  const Slots& old = *current_;
  Slots& larger = *generations_.emplace_back(std::make_unique<Slots>(bits));
  for (const Slot each : old.slot) {
    if (each.block == 0) continue;
    std::size_t index = larger.home_of(each.key);
    while (larger.slot[index].load(std::memory_order_relaxed).block != 0) index = larger.after(index);
    larger.slot[index].store(each, std::memory_order_relaxed);
  }
  current_ = &larger;
}

void BlockTable::reserve(std::size_t count) {
  if (const std::size_t wanted = 2 * (used_ + count); wanted > current_.load()->slot.size())
    grow(static_cast<int>(std::bit_width(wanted)));
}

void BlockTable::add(Block& block) {
  reserve(1);
  Slots& slots = *current_;
  const auto [index, previous] = search(slots, block.pc, block.entry);
  if (previous.block == 0) ++used_;
  slots.slot[index].store({key_of(block.pc, block.entry), records_.offset_of(&block)},
                          std::memory_order_release);
  if (block.guest_size == 0) return;
  if (last_page_ == by_page_.end() || last_page_->first != page_down(block.pc))
    last_page_ = by_page_.try_emplace(page_down(block.pc)).first;
  block.next_in_page = std::exchange(last_page_->second, &block);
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
  last_page_ = by_page_.end();
  return removed;
}

void BlockTable::clear() {
  constexpr int kFirstBits = 14;
  generations_.clear();
  current_ = generations_.emplace_back(std::make_unique<Slots>(kFirstBits)).get();
  used_ = 0;
  by_page_.clear();
  last_page_ = by_page_.end();
}

}  // namespace mylna::translate
