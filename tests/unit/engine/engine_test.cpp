#include <gtest/gtest.h>
#include <sys/mman.h>

#include <algorithm>
#include <bitset>
#include <random>

#include "base/range_set.h"
#include "guest/modules.h"
#include "toolkit/heap/heap.h"
#include "toolkit/stacks/call_contexts.h"

namespace mylna {
namespace {

TEST(RangeSet, AgreesWithASetOfBits) {
  constexpr Address kSize = 200;
  std::mt19937 random(1);
  RangeSet set;
  std::bitset<kSize> bits;
  const auto holds = [&bits](Address start, Address size) {
    for (Address address = start; address < start + size; ++address) {
      if (address >= kSize || !bits[address]) return false;
    }
    return true;
  };
  for (int round = 0; round < 3000; ++round) {
    const Range range = Range::sized(random() % (kSize - 20), 1 + random() % 20);
    const bool adds = random() % 2 == 0;
    adds ? set.add(range) : set.remove(range);
    for (Address address = range.start; address < range.end; ++address) bits[address] = adds;

    const Address size = 1 + random() % 12;
    std::optional<Address> lowest;
    std::optional<Address> highest;
    for (Address start = 0; start < kSize; start += 4) {
      ASSERT_EQ(set.contains(Range::sized(start, size)), holds(start, size));
      if (!holds(start, size)) continue;
      lowest = lowest.value_or(start);
      highest = start;
    }
    ASSERT_EQ(set.lowest_fit({0, kSize}, size, 4), lowest);
    ASSERT_EQ(set.highest_fit({0, kSize}, size, 4), highest);
  }
}

TEST(Modules, TheLastToBeLoadedAtAnAddressKeepsIt) {
  guest::Modules modules;
  const auto wide = modules.add({{"wide", {100, 400}, 100}});
  const auto low = modules.add({{"low", {10, 20}, 10}});
  EXPECT_EQ(modules.add({{"low", {10, 20}, 10}}), nullptr);
  EXPECT_EQ(modules.loaded(), (std::vector{wide, low}));
  EXPECT_TRUE(modules.unload({100, 399}).empty());
  EXPECT_EQ(modules.unload({50, 400}), std::vector{wide});

  const auto narrow = modules.add({{"narrow", {200, 300}, 200}});
  EXPECT_EQ(modules.find(199), wide);
  EXPECT_EQ(modules.find(200), narrow);
  EXPECT_EQ(modules.find(300), wide);
  EXPECT_EQ(modules.find(400), nullptr);
  EXPECT_EQ(modules.loaded(), (std::vector{low, narrow}));
}

class Contexts : public testing::Test {
 protected:
  Contexts() { guest::CallStack::configure(nullptr, observer_); }
  ~Contexts() override { guest::Thread::destroy(); }

  void call(Address return_address) {
    stack_.push_back(return_address - 1);
    thread_.calls.push(return_address, kTiB - 8 * kKiB * stack_.size());
  }
  void leave() {
    stack_.pop_back();
    --thread_.frame_top;
  }

  guest::FrameObserver observer_;
  guest::Thread& thread_ = guest::Thread::create(16 * kMiB);
  std::vector<Address> stack_;
};

TEST_F(Contexts, GiveEqualStacksOneIdAndTheirInnermostFrames) {
  constexpr std::size_t kDepth = 5;
  toolkit::CallContexts contexts(kDepth);
  std::map<std::vector<Address>, toolkit::StackId> ids;
  std::mt19937 random(2);
  for (int step = 0; step < 20000; ++step) {
    stack_.empty() || random() % 2 == 0 ? call(0x1000 + 16 * (random() % 5)) : leave();
    if (random() % 3 != 0) continue;
    const std::vector<Address> expected(stack_.rbegin(), stack_.rbegin() + std::min(kDepth, stack_.size()));
    const toolkit::StackId id = contexts.capture(thread_);
    ASSERT_EQ(contexts.trace(id), expected);
    ASSERT_EQ(ids.try_emplace(expected, id).first->second, id);
  }
}

TEST_F(Contexts, DoNotGrowWithTheDepthOfARecursion) {
  toolkit::CallContexts contexts(12);
  for (int depth = 0; depth < 100000; ++depth) {
    call(0x1000);
    contexts.capture(thread_);
  }
  EXPECT_EQ(contexts.size(), 13U);
}

// Every heap lies at the same addresses.
class HeapTest : public testing::Test {
 protected:
  void TearDown() override { munmap(pointer_to(guest::kHeapZone.start), guest::kHeapZone.size()); }
};

TEST_F(HeapTest, KeepsBlocksApartAndFreedOnesInQuarantine) {
  constexpr std::uint64_t kRedZone = 16;
  constexpr std::uint64_t kQuarantine = 4 * kMiB;
  guest::AddressSpace space;
  toolkit::Heap heap(space, {.red_zone = kRedZone, .quarantine_bytes = kQuarantine, .big_block_bytes = kGiB});
  toolkit::Heap::Cache& cache = *heap.open_cache();
  std::mt19937 random(3);
  RangeSet unused;
  unused.add(guest::kHeapZone);
  std::vector<toolkit::HeapBlock> live;
  std::map<Address, std::uint64_t> volume_when_freed;
  std::uint64_t freed_volume = 0;
  const auto with_red_zones = [](const toolkit::HeapBlock& block) {
    return Range{block.start - kRedZone, block.range().end + kRedZone};
  };
  for (int round = 0; round < 20000; ++round) {
    const std::uint64_t alignment = 16ULL << (random() % 8 == 0 ? random() % 9 : 0);
    const toolkit::HeapBlock block = heap.allocate(cache, random() % (1U << random() % 19), alignment);
    ASSERT_EQ(block.start % alignment, 0U);
    ASSERT_TRUE(unused.contains(with_red_zones(block)));
    ASSERT_EQ(heap.find(block.range().end).range(), block.range());
    if (const auto freed = volume_when_freed.find(block.start); freed != volume_when_freed.end()) {
      ASSERT_GE(freed_volume - freed->second, kQuarantine);
    }
    unused.remove(with_red_zones(block));
    live.push_back(block);
    if (live.size() < 100) continue;
    std::swap(live[random() % live.size()], live.back());
    unused.add(with_red_zones(live.back()));
    freed_volume += std::max<std::uint64_t>(live.back().size, 8);
    volume_when_freed[live.back().start] = freed_volume;
    ASSERT_TRUE(heap.claim(live.back()));
    heap.free(cache, live.back());
    live.pop_back();
  }
  std::size_t count = 0;
  heap.for_each_live([&count](const toolkit::HeapBlock&) { ++count; });
  EXPECT_EQ(count, live.size());
}

TEST_F(HeapTest, PutsSuccessiveBlocksSideBySideAfterFreesInAnyOrder) {
  guest::AddressSpace space;
  toolkit::Heap heap(space, {.red_zone = 16, .quarantine_bytes = 64 * kKiB, .big_block_bytes = kGiB});
  toolkit::Heap::Cache& cache = *heap.open_cache();
  std::mt19937 random(4);
  std::vector<toolkit::HeapBlock> blocks(50000);
  for (int round = 0; round < 5; ++round) {
    for (toolkit::HeapBlock& block : blocks) block = heap.allocate(cache, 24, 16);
    std::size_t near = 0;
    for (std::size_t index = 1; index < blocks.size(); ++index)
      near += blocks[index].start - blocks[index - 1].start <= 256 ? 1 : 0;
    EXPECT_GT(near, blocks.size() * 9 / 10) << "in round " << round;
    std::shuffle(blocks.begin(), blocks.end(), random);
    for (const toolkit::HeapBlock& block : blocks) {
      ASSERT_TRUE(heap.claim(block));
      heap.free(cache, block);
    }
  }
}

}  // namespace
}  // namespace mylna
