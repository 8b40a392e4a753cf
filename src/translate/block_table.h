#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <vector>

#include "base/arena.h"
#include "tool/helper.h"

namespace mylna::translate {

// The ways into the code for a guest address. The first three are tool::Version's.
enum class Entry : std::uint8_t { kMain, kSecond, kUnintercepted, kDirectCall };

// A branch in the cache. Until it is linked it leads to a stub that calls the translator.
struct Link : tool::Site {  // pc is the target; resume is the branch's displacement
  std::uint32_t stub;
  std::uint32_t next_incoming;
  std::uint32_t promised;
  Entry entry;
  bool is_plain_jump : 1;
  bool linked : 1;
  bool fused : 1;        // there is no branch: the block follows, and `resume` is Joint::check
  bool borrowed : 1;     // the registers, at the branch
  bool leaves_text : 1;  // its target lies outside the ELF text that it was made from, if there is one
};

// Host addresses and records are offsets into the cache and its arena of records.
struct Block {
  Address pc;
  std::uint64_t needs;
  Block* next_in_page;
  std::uint32_t start;
  std::uint32_t converting_start;  // for links that differ in `borrowed`; 0 until there is one
  std::uint32_t past_guard;
  std::uint32_t first_incoming;
  std::uint16_t guest_size;
  Entry entry;
  bool dead : 1;
  bool borrowed : 1;  // the registers, at its start
};

// Finds blocks by address. find() takes no lock; the rest runs under the translator's.
class BlockTable {
 public:
  explicit BlockTable(const Arena& records) : records_(records) { clear(); }

  Block* find(Address pc, Entry entry) const;
  void add(Block& block);
  // For so many more.
  void reserve(std::size_t count);
  // Marks as dead and returns the blocks made from any byte of `range`.
  std::vector<Block*> remove(Range range);
  // With the world stopped.
  void clear();

 private:
  struct alignas(8) Slot {
    std::uint32_t key;    // spares a look at most blocks that do not match
    std::uint32_t block;  // 0 if the slot is free
  };
  struct Slots {
    explicit Slots(int size_bits) : bits(size_bits), slot(std::size_t{1} << size_bits) {}
    std::size_t home_of(std::uint32_t key) const;
    std::size_t after(std::size_t index) const { return (index + 1) & (slot.size() - 1); }

    int bits;
    std::vector<std::atomic<Slot>> slot;
  };

  std::pair<std::size_t, Slot> search(const Slots& slots, Address pc, Entry entry) const;
  void grow(int bits);

  const Arena& records_;
  std::atomic<Slots*> current_;
  std::vector<std::unique_ptr<Slots>> generations_;  // a reader may still be in an outgrown one
  std::size_t used_ = 0;
  std::map<Address, Block*> by_page_;
  std::map<Address, Block*>::iterator last_page_;
};

}  // namespace mylna::translate
