#include "tools/memcheck/shadow/pending_ranges.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <vector>

namespace mylna::memcheck::shadow {
namespace {

TEST(PendingRanges, AgreesWithAnArrayOfBytes) {
  constexpr Address kEnd = 100;
  std::mt19937 random(1);
  PendingRanges pending;
  std::vector<int> model(kEnd + 1, -1);
  for (int round = 0; round < 5000; ++round) {
    const Address start = 1 + random() % (kEnd - 1);
    const Range range{start, std::min<Address>(kEnd, start + random() % 20)};
    const int pattern = static_cast<int>(random() % 3) - 1;
    pattern < 0 ? pending.remove(range) : pending.set(range, pattern);
    std::fill(&model[range.start], &model[range.end], pattern);

    std::size_t runs = 0, bytes = 0;
    for (Address address = 1; address < kEnd; ++address) {
      ASSERT_EQ(pending.piece_at({address, kEnd}).pattern, model[address]);
      if (model[address] < 0) continue;
      ++bytes;
      runs += model[address - 1] < 0 ? 1 : 0;
      const Range extended = pending.extend_to_nearer_end(Range::sized(address, 1));
      ASSERT_TRUE(model[extended.start - 1] < 0 || model[extended.end] < 0);
      ASSERT_EQ(pending.bytes_in(extended), extended.size());
    }
    ASSERT_EQ(pending.runs(), runs);
    ASSERT_EQ(pending.bytes_in({0, kEnd}), bytes);
  }
}

}  // namespace
}  // namespace mylna::memcheck::shadow
