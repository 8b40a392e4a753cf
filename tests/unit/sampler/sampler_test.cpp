#include <gtest/gtest.h>

#include <random>

#include "sampler/perf_map.h"
#include "sampler/recording.h"
#include "sampler/unwinder.h"

namespace mylna::sampler {
namespace {

TEST(PerfMap, ReadsFilesAsTheyAreSaved) {
  for (const char* text :
       {"a0 10 old\na0 8 LazyCompile:*f x.js:1\n",
        "\xEF\xBB\xBF"
        "0xA0 0X10 old\r\n\r\n  A0\t8  LazyCompile:*f x.js:1 \r\n",
        "junk\na0 10 old\nb0\nb0 4\nfffffffffffffffff 4 huge\na0 8 LazyCompile:*f x.js:1"}) {
    const PerfMap map(text);
    EXPECT_EQ(map.name_at(0xa7), "LazyCompile:*f x.js:1");
    EXPECT_EQ(map.name_at(0xa8), "old");
    EXPECT_EQ(map.name_at(0xb0), "");
  }
}

TEST(PerfMap, RandomTextDoesNotSpoilALaterLine) {
  constexpr std::string_view kAlphabet = "0019afFxX \t\r\n\n-z";
  std::mt19937 random(1);
  for (int round = 0; round < 5000; ++round) {
    std::string text(random() % 80, ' ');
    for (char& c : text) c = kAlphabet[random() % kAlphabet.size()];
    ASSERT_EQ(PerfMap(text + "\n10 1 last").name_at(0x10), "last") << text;
  }
}

TEST(CodeMap, ANewMappingSplitsAnOldOne) {
  CodeObjects objects;
  CodeMap code(objects, 1);
  code.add({{0x1000, 0x5000}, 0, 0, "old"});
  code.add({{0x2000, 0x3000}, 0, 0, "new"});
  EXPECT_EQ(code.find(0x1fff)->object->name(), "old");
  EXPECT_EQ(code.find(0x2000)->object->name(), "new");
  EXPECT_EQ(code.find(0x3000)->object->name(), "old");
  EXPECT_FALSE(code.find(0x5000));
}

TEST(Unwinder, EndsOnRandomStacksAndRegisters) {
  CodeObjects objects;
  CodeMap code(objects, getpid());
  code.reload(getpid());
  const auto mappings = proc::code_mappings(getpid());
  constexpr Address kStack = 0x7000'0000;
  std::mt19937_64 random(2);
  std::vector<std::uint64_t> words(256);
  const auto some_code = [&] {
    const Range range = mappings[random() % mappings.size()].range;
    return range.start + 1 + random() % (range.size() - 1);
  };
  for (int round = 0; round < 3000; ++round) {
    for (auto& word : words) word = random() % 2 ? some_code() : kStack + random() % 4096;
    Registers registers;
    for (unsigned number = 0; number < Registers::kCount; ++number) registers.set(number, words[number]);
    registers.set(Registers::kStackPointer, kStack);
    registers.set(Registers::kPc, some_code());
    StackMemory memory(kStack, {reinterpret_cast<const std::uint8_t*>(words.data()), words.size() * 8});
    const Stack stack = unwind(registers, memory, code);
    ASSERT_GE(stack.frames.size(), 1);
    ASSERT_LE(stack.frames.size(), kMaxStackDepth);
  }
}

TEST(Recording, GrowsWithDistinctStacksOnly) {
  Recording recording;
  CodeObject object("code", 1);
  for (pid_t thread = 1; thread <= 10'000; ++thread) {
    const Stack stack{{{&object, static_cast<Address>(thread % 3)}, {&object, 100}}};
    recording.add({1, thread, "worker"}, recording.intern(stack), 1);
  }
  EXPECT_EQ(recording.total(), 10'000);
  EXPECT_EQ(recording.nodes().size(), 5);
  EXPECT_EQ(recording.counts().size(), Recording::kMaxThreads + 1);
}

}  // namespace
}  // namespace mylna::sampler
