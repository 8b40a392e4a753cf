#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "report/report.h"
#include "toolkit/heap/heap.h"
#include "toolkit/stacks/call_contexts.h"

namespace mylna::memcheck {

struct ClientBlock {
  Range range;
  toolkit::StackId allocated_at = 0;  // with the request's own address on top
  toolkit::StackId freed_at = 0;
  std::uint64_t red_zone = 0;
};

// The blocks that the program has announced: those of its own allocators, the chunks of its pools, and
// ranges that it has named. It keeps their shadow up to date. Thread-safe.
// A false result means that no such block or pool is known.
class ClientBlocks {
 public:
  struct PoolSettings {
    std::uint64_t red_zone;
    bool zeroes;
    bool frees_inner_blocks;  // a chunk takes the blocks inside it along
  };

  void add_block(const ClientBlock& block, bool zeroed);
  bool free_block(Address start, std::uint64_t red_zone, toolkit::StackId at);
  bool resize_block(Range old, std::uint64_t size, std::uint64_t red_zone);

  bool create_pool(Address anchor, const PoolSettings& settings);  // false if there is one
  bool destroy_pool(Address anchor);
  bool has_pool(Address anchor) const;
  bool move_pool(Address from, Address to);
  bool add_chunk(Address anchor, Range range, toolkit::StackId at);
  bool free_chunk(Address anchor, Address start, toolkit::StackId at);
  bool change_chunk(Address anchor, Address start, Range range);
  bool trim_pool(Address anchor, Range kept, toolkit::StackId at);

  std::uint64_t add_name(Range range, std::string name, toolkit::StackId at);
  bool discard_name(std::uint64_t handle);

  // Empty if the address is in or beside none of them.
  std::vector<report::Note> describe(Address address) const;
  // By address, without those that hold others.
  std::vector<ClientBlock> innermost_live() const;
  toolkit::Heap::Totals totals() const;

 private:
  using Table = std::multimap<Address, ClientBlock>;
  struct Pool {
    PoolSettings settings;
    Table chunks;
  };
  struct Name {
    ClientBlock block;
    std::string text;
  };

  void insert(Table& table, const ClientBlock& block, bool zeroed);
  Table::iterator retire(Table& table, Table::iterator entry, toolkit::StackId at);
  Table::iterator retire_chunk(Pool& pool, Table::iterator chunk, toolkit::StackId at);
  Pool* find_pool(Address anchor);

  mutable std::mutex mutex_;
  Table blocks_;
  std::map<Address, Pool> pools_;
  std::deque<ClientBlock> freed_;  // the latest last
  std::map<std::uint64_t, Name> names_;
  std::uint64_t next_handle_ = 0;
  toolkit::Heap::Totals totals_{};
};

ClientBlocks& client_blocks();

}  // namespace mylna::memcheck
