#include "ir/passes/passes.h"

#include "base/error.h"
#include "test_region.h"

namespace mylna::ir {
namespace {

std::string after_pass(void (*pass)(Region&), Region& region) {
  pass(region);
  return "\n" + print(region);
}

void do_nothing(tool::LeafCall /*call*/) {}

TEST(DropRepeatedChecks, DropsWhatAnEarlierCheckCovers) {
  TestRegion region("48 8b 03  8b 4b 04  8b 53 06");
  EXPECT_EQ(after_pass(drop_repeated_checks, region.with_checks()), R"(
    check segment[rbx] 8 else exit 0x1000 second
1000  mov rax, [rbx]
1003  mov ecx, [rbx+0x04]
    check segment[rbx+6] 4 else exit 0x1006 second
1006  mov edx, [rbx+0x06]
)");
}

TEST(DropRepeatedChecks, FollowsTheStackPointer) {
  TestRegion region("53  55  48 8b 44 24 08  48 8b 44 24 10");
  EXPECT_EQ(after_pass(drop_repeated_checks, region.with_checks()), R"(
    fill segment[rsp-8] 8 with 0x0
1000  push rbx
    fill segment[rsp-8] 8 with 0x0
1001  push rbp
1002  mov rax, [rsp+0x08]
    check segment[rsp+16] 8 else exit 0x1007 second
1007  mov rax, [rsp+0x10]
)");
}

TEST(DropRepeatedChecks, KeepsThemWhereAnythingMayHaveChanged) {
  const auto keeps_both = [](const char* between, auto&& prepare) {
    TestRegion region(std::string("48 8b 03 ") + between + " 48 8b 0b");
    prepare(region.with_checks());
    const std::string before = "\n" + print(region);
    return after_pass(drop_repeated_checks, region) == before;
  };
  const auto as_it_is = [](TestRegion&) {};
  EXPECT_FALSE(keeps_both("90", as_it_is));
  EXPECT_TRUE(keeps_both("b3 01", as_it_is)) << "the register changes";
  EXPECT_TRUE(keeps_both("f0 ff 06", as_it_is)) << "the thread synchronises";
  EXPECT_TRUE(keeps_both("90", [](TestRegion& region) { region.before(region.at(1)).call<do_nothing>(); }));
  EXPECT_TRUE(keeps_both("90", [](TestRegion& region) {
    region.after(region.at(1)).fill(in_segment(memory_at(guest_register(x86::kRsp))), 8, 0xFF);
  }));
  EXPECT_TRUE(keeps_both("90", [](TestRegion& region) { region.add_edge(region.at(1), region.at(2)); }));
}

TEST(DropRepeatedChecks, LearnsNothingFromACheckThatMayBeSkipped) {
  TestRegion region("90  48 8b 03");
  Sequence code = region.before(region.at(0));
  const Label skipped = code.label();
  code.jump_if(guest_register(x86::kRax), x86::Condition::kEqual, 0, skipped);
  code.check(in_segment(memory_at(guest_register(x86::kRbx))), 8, code.exit(0x1000, tool::Version::kSecond));
  code.bind(skipped);
  const std::string before = "\n" + print(region.with_checks());
  EXPECT_EQ(after_pass(drop_repeated_checks, region), before);
}

TEST(MergeChecks, JoinsNeighboursUpToAWord) {
  TestRegion region("8b 43 04  8b 0b  8b 53 08");
  EXPECT_EQ(after_pass(merge_checks, region.with_checks()), R"(
    check segment[rbx] 8 else exit 0x1000 second
1000  mov eax, [rbx+0x04]
1003  mov ecx, [rbx]
    check segment[rbx+8] 4 else exit 0x1005 second
1005  mov edx, [rbx+0x08]
)");
}

TEST(MergeChecks, StopsAtABranch) {
  TestRegion region("8b 03  74 10  8b 4b 04");
  const std::string before = "\n" + print(region.with_checks());
  EXPECT_EQ(after_pass(merge_checks, region), before);
}

TEST(Passes, AreSwitchedOffByName) {
  const std::size_t all = passes_without({}).size();
  EXPECT_EQ(passes_without(std::vector<std::string>{"merge-checks"}).size(), all - 1);
  EXPECT_TRUE(passes_without(std::vector<std::string>{"all"}).empty());
  EXPECT_THROW(passes_without(std::vector<std::string>{"merge"}), Error);
}

}  // namespace
}  // namespace mylna::ir
