#include <gmock/gmock.h>

#include "ir/verifier.h"
#include "test_region.h"

namespace mylna::ir {
namespace {

using x86::Condition;
constexpr Value kRax = guest_register(x86::kRax);

void count(tool::LibraryCall /*call*/) {}
void generate_nothing(tool::Tool& /*tool*/, Sequence& /*code*/, const x86::Instruction& /*instruction*/) {}

TEST(Sequence, PrintsItsPathsAndTheLoop) {
  TestRegion region("67 8b 04 8b  75 fa");
  region.close_loop();
  Sequence code = region.before(region.at(0));
  const Value address = code.address_of(*x86::Accesses(region.at(0)).begin());
  code.rarely_if(address, Condition::kAbove, 1ULL << 40, [&] { code.call<count>(); });
  region.after(region.at(1)).tick(2);
  EXPECT_EQ(verify(region), std::nullopt);
  EXPECT_EQ("\n" + print(region), R"(
  0x1000:
    t0:4 = &[rbx+rcx*4]
    t0 = &[t0]
    t1 = 0x10000000000
    if t0 >u t1 goto L2
  L1:
1000  mov eax, [ebx+ecx*4]
1004  jnz 0x0000000000001000
    tick 2
  L2:
    call count
    goto L1
)");
}

template <class Build>
std::string breach_of(Build&& build) {
  TestRegion region("90 c3");
  Sequence code = region.before(region.at(0));
  build(region, code);
  return verify(region).value_or("");
}

TEST(Verifier, FindsATemporaryThatIsNotSetOnEveryPath) {
  EXPECT_THAT(breach_of([](TestRegion&, Sequence& code) {
                const Value sum = code.temporary();
                const Label skipped = code.label();
                code.jump_if(kRax, Condition::kEqual, 0, skipped);
                code.move(sum, 1);
                code.bind(skipped);
                code.tick(sum);
              }),
              testing::HasSubstr("`tick t0` at 0x1000: it reads a register that is not set"));
  EXPECT_THAT(breach_of([](TestRegion&, Sequence& code) {
                const Value sum = code.temporary();
                code.move(sum, 1);
                code.rarely_if(kRax, Condition::kEqual, 0, [&] { code.call<count>(); });
                code.tick(sum);
              }),
              testing::HasSubstr("not set on every path"));
}

TEST(Verifier, FindsOperationsInTheWrongPlace) {
  using testing::HasSubstr;
  EXPECT_THAT(breach_of([](TestRegion&, Sequence& code) { code.add(kRax, 1); }), HasSubstr("only be read"));
  EXPECT_THAT(breach_of([](TestRegion&, Sequence& code) { code.jump(code.label()); }),
              HasSubstr("not bound"));
  EXPECT_THAT(breach_of([](TestRegion&, Sequence& code) { code.use_frames(); }),
              HasSubstr("the block goes on"));
  EXPECT_THAT(breach_of([](TestRegion& region, Sequence&) { region.after(region.at(1)).tick(1); }),
              HasSubstr("nothing runs after"));
  EXPECT_THAT(breach_of([](TestRegion& region, Sequence&) {
                Sequence code = region.after(region.at(0));
                const Label done = code.label();
                code.jump(code.lazily<generate_nothing>(done));
                code.bind(done);
              }),
              HasSubstr("only before an instruction"));
}

// Each is its shape, its size, and r or w.
std::string accesses_of(const char* hex) {
  constexpr std::array kShapes{"whole",    "slot",    "masked", "repeated",
                               "gathered", "shifted", "frame",  "image"};
  std::string text;
  for (const x86::Access& access : x86::Accesses(TestRegion(hex).at(0)))
    text += std::string(kShapes[static_cast<int>(access.shape)]) + std::to_string(access.size()) +
            (access.reads() ? "r" : "") + (access.writes() ? "w " : " ");
  return text;
}

TEST(Accesses, CoverEveryShape) {
  EXPECT_EQ(accesses_of("48 8d 03"), "");                      // lea
  EXPECT_EQ(accesses_of("0f 18 0b"), "");                      // prefetch
  EXPECT_EQ(accesses_of("ff 03"), "whole4rw ");                // inc
  EXPECT_EQ(accesses_of("ff 13"), "whole8r slot8w ");          // call
  EXPECT_EQ(accesses_of("8f 03"), "slot8r whole8w ");          // pop
  EXPECT_EQ(accesses_of("f3 a5"), "repeated4r repeated4w ");   // rep movsd
  EXPECT_EQ(accesses_of("0f a3 03"), "shifted4r ");            // bt
  EXPECT_EQ(accesses_of("c8 10 00 02"), "frame24w ");          // enter
  EXPECT_EQ(accesses_of("62 f1 7f 49 7f 03"), "masked64w ");   // vmovdqu8
  EXPECT_EQ(accesses_of("c4 e2 6d 90 04 8b"), "gathered4r ");  // vpgatherdd
  EXPECT_EQ(accesses_of("0f ae 03"), "image512w ");            // fxsave
}

TEST(Accesses, TellAGathersLanes) {
  const auto [element, index_size, lanes] = x86::gather_layout(TestRegion("c4 e2 ed 90 04 8b").at(0));
  EXPECT_EQ(std::tuple(element, index_size, lanes), std::tuple(8, 4, 4));  // vpgatherdq ymm
}

}  // namespace
}  // namespace mylna::ir
