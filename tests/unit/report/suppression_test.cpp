#include "findings/suppression.h"

#include <gmock/gmock.h>

#include <random>

#include "base/error.h"
#include "fake_program.h"
#include "findings/suppression_generator.h"
#include "findings/suppression_matcher.h"

namespace mylna::report {
namespace {

using namespace findings;

constexpr char kCleanFile[] = R"(# A comment.
{
   first entry
   Memcheck:Leak
   match-leak-kinds: definite,possible
   fun:malloc
   ...
   obj:*/libx.so*
   src:a.c:12
}
{
   for another tool
   Helgrind:Race
   anything at all
}
{
   second
   drd,Memcheck:Param
   write(buf)
   fun:write
}
)";

std::string rewritten(std::string_view file) {
  std::string text;
  for (const Suppression& entry : parse_suppressions(file, "x.supp")) text += entry.text();
  return text;
}

bool frames_match(const std::string& lines, const Frames& frames) {
  return StackMatcher(frames).matches(
      parse_suppressions("{\nx\nMemcheck:Cond\n" + lines + "\n}", "x.supp").at(0));
}

Finding leak_at(Frames stack) {
  return {{.kind = Kind::kDefinitelyLost, .stack = std::move(stack), .leak = Leak{}}};
}

TEST(SuppressionParser, ReadsEntries) {
  const std::vector<Suppression> entries = parse_suppressions(kCleanFile, "x.supp");
  ASSERT_EQ(entries.size(), 2U);
  EXPECT_EQ(entries[0].line, 3U);
  EXPECT_EQ(entries[0].frames.at(3).line, 12);
  EXPECT_THAT(kCleanFile, testing::HasSubstr(entries[0].text()));
  EXPECT_EQ(entries[1].body(), "   Memcheck:Param\n   write(buf)\n   fun:write\n");
}

TEST(SuppressionParser, ReadsUntidyFilesLikeCleanOnes) {
  EXPECT_EQ(rewritten("\xEF\xBB\xBF\r\n {\r\n\tfirst entry "
                      "\r\n\r\nmemcheck:LEAK\r\nMatch-Leak-Kinds:Possible, definite\r\n"
                      "FUN: malloc\r\n# why\r\n...\r\nObj:*/libx.so*\r\nsrc:a.c:12\r\n}\r\n"
                      "{\rsecond\rMEMCHECK:param\rwrite(buf)\rfun:write\r}"),
            rewritten(kCleanFile));
}

TEST(SuppressionParser, RefusalsGiveFileLineAndCause) {
  std::string too_long = "{\nx\nMemcheck:Cond\n";
  for (std::size_t i = 0; i <= kMaxSuppressionFrames; ++i) too_long += "fun:f\n";
  const std::pair<std::string, const char*> cases[] = {
      {"\n==12== Invalid read", "x.supp:2: expected {"},
      {"{\nx\nMemcheck:Cond\nfun:f\n", "x.supp:4: the { of line 1 is not closed"},
      {"{\nx\nMemcheck:Cond\nfun:f\n{\n", "x.supp:5: the { of line 1 is not closed"},
      {"{\nMemcheck:Cond\nfun:f\n}", "x.supp:3: expected TOOL:KIND"},
      {"{\nx\nMemcheck:Laek\nfun:f\n}",
       "x.supp:3: Memcheck has no kind of error 'Laek' (did you mean Leak?)"},
      {"{\nx\nMemcheck:Addr\nfun:f\n}", "x.supp:3: Memcheck:Addr needs the size"},
      {"{\nx\nMemchek:Leak\nfun:f\n}", "did you mean Memcheck?"},
      {"{\nx\nMemcheck:Param\nfun:f\n}", "x.supp:4: Memcheck:Param needs a line"},
      {"{\nx\nMemcheck:Leak\nmatch-leak-kinds: lost\nfun:f\n}", "x.supp:4: in match-leak-kinds 'lost'"},
      {"{\nx\nMemcheck:Cond\nfunc:f\n}", "x.supp:4: expected fun:"},
      {"{\nx\nMemcheck:Cond\nsrc:a.c:x\n}", "x.supp:4: in 'src:a.c:x'"},
      {"{\nx\nMemcheck:Cond\n...\n}", "at least one"},
      {too_long, "more than 500 frames"},
  };
  for (const auto& [text, cause] : cases) {
    const std::string& file = text;
    EXPECT_THAT([&] { rewritten(file); }, testing::ThrowsMessage<Error>(testing::HasSubstr(cause)));
  }
}

TEST(SuppressionParser, DamagedFilesAreRefusedOrReadStably) {
  const std::vector<std::string> parts = {"\n",   "\r",   "{", "}",  ":", "#", "...",
                                          "fun:", "src:", "*", "_Z", "@", "9", "\xFF"};
  const Frames frames = FakeProgram().frames({stand_in("malloc"), {"_Z1fIiEvT_"}, {"main"}});
  std::mt19937 random(3);
  int accepted = 0;
  for (int round = 0; round < 5000; ++round) {
    std::string text = kCleanFile;
    for (unsigned edits = 1 + random() % 3; edits > 0; --edits) {
      text.replace(random() % text.size(), random() % 4, parts[random() % parts.size()]);
    }
    std::string once;
    try {
      for (const Suppression& entry : parse_suppressions(text, "x.supp")) StackMatcher(frames).matches(entry);
      once = rewritten(text);
    } catch (const Error& error) {
      ASSERT_THAT(error.what(), testing::StartsWith("x.supp:"));
      continue;
    }
    ASSERT_EQ(rewritten(once), once) << text;
    ++accepted;
  }
  EXPECT_GT(accepted, 500);
}

TEST(SuppressionMatcher, FramePatterns) {
  const Frames frames = FakeProgram().frames({stand_in("malloc"),
                                              in_libc("strdup"),
                                              inlined({"_ZN2ns5Table3addIiEEvT_"}, "add<int>"),
                                              {"_ZN2ns4fillEi.constprop.0", kApp, "/proj/src/fill.cpp", 7},
                                              in_libc(""),
                                              {"main"},
                                              in_libc("__libc_start_call_main")});
  for (const char* lines : {"fun:malloc", "fun:m?ll*\nfun:strdup", "obj:*/vgpreload_memcheck-amd64-linux.so",
                            "obj:/usr/lib*/valgrind/*", "src:vg_replace_malloc.c:381", "src:vg_replace_*",
                            "fun:malloc\nfun:__GI___strdup", "fun:malloc\nfun:strdup@@GLIBC_2.2.5",
                            "fun:malloc\nobj:/lib/x86_64-linux-gnu/libc.so.6", "fun:*\nfun:*\nfun:add<int>",
                            "...\nfun:_ZN2ns5Table3addIiEEvT_", "...\nfun:ns::Table::add\nfun:ns::fill(int)*",
                            "...\nfun:void ns::Table::add<*>(*)", "...\nfun:_ZN2ns4fillEi",
                            "...\nsrc:fill.cpp:7", "...\nsrc:src/fill.cpp", "...\nobj:*libc*\nfun:main",
                            "...\nfun:???\nfun:main\n...", "...\nfun:main\nfun:(below main)"}) {
    EXPECT_TRUE(frames_match(lines, frames)) << lines;
  }
  for (const char* lines :
       {"fun:strdup", "fun:calloc", "fun:MALLOC", "src:vg_replace_strmem.c", "fun:malloc\nfun:main",
        "fun:malloc\nfun:strdup\nfun:_ZN2ns4fillEi", "...\nsrc:fill.cpp:8", "...\nfun:other::fill",
        "...\nfun:_ZN2ns4fillEl", "...\nfun:__main", "...\nfun:*@@GLIBC_2.2.5",
        "fun:malloc\nobj:*vgpreload_memcheck*", "...\nfun:(below main)\nfun:*"}) {
    EXPECT_FALSE(frames_match(lines, frames)) << lines;
  }
}

bool matches_by_definition(std::string_view pattern, std::string_view stack) {
  if (pattern.empty()) return true;
  if (pattern[0] == '.' && matches_by_definition(pattern.substr(1), stack)) return true;
  if (stack.empty()) return false;
  if (pattern[0] == '.') return matches_by_definition(pattern, stack.substr(1));
  return pattern[0] == stack[0] && matches_by_definition(pattern.substr(1), stack.substr(1));
}

TEST(SuppressionMatcher, EllipsesAgreeWithTheirDefinition) {
  std::mt19937 random(4);
  for (int round = 0; round < 3000; ++round) {
    std::string pattern;
    std::string stack;
    Suppression entry;
    Frames frames(random() % 7);
    for (Frame& frame : frames) stack += frame.linkage_name = frame.function = "ab"[random() % 2];
    for (unsigned count = random() % 6; count > 0; --count) {
      pattern += "ab."[random() % 3];
      entry.frames.push_back(pattern.back() == '.' ? FramePattern{}
                                                   : FramePattern::function({pattern.back()}));
    }
    ASSERT_EQ(StackMatcher(frames).matches(entry), matches_by_definition(pattern, stack))
        << pattern << ' ' << stack;
  }
}

TEST(SuppressionMatcher, KindsAndParameters) {
  const std::vector<Suppression> entries = parse_suppressions(
      "{\na\nMemcheck:Param\nwritev(vector[...])\nfun:*\n}\n{\nb\nMemcheck:Value0\nfun:*\n}\n"
      "{\nc\nMemcheck:Leak\nmatch-leak-kinds: possible\nfun:*\n}",
      "x.supp");
  EXPECT_TRUE(
      concerns(entries[0], Suppression::about(Kind::kSyscallParam, {.parameter = "writev(vector[2])"})));
  EXPECT_FALSE(concerns(entries[0], Suppression::about(Kind::kSyscallParam, {.parameter = "write(buf)"})));
  EXPECT_TRUE(concerns(entries[1], Suppression::about(Kind::kUninitCondition, {})));
  EXPECT_FALSE(concerns(entries[2], Suppression::about(Kind::kDefinitelyLost, {})));
}

TEST(SuppressionGenerator, ExactEntryUsesNamesThatValgrindKnows) {
  const Frames frames = FakeProgram().frames({stand_in("memcpy"),
                                              inlined({"_Z4copyIiEvT_"}, "copy<int>"),
                                              {"_Z3runPv"},
                                              in_libc(""),
                                              in_libc("start_thread"),
                                              in_libc("clone3")});
  const Suppression entry = exact_suppression({{Kind::kInvalidRead, {.size = 8}}}, frames);
  EXPECT_EQ(entry.body(),
            "   Memcheck:Addr8\n   fun:mem*\n   fun:copy<int>\n   fun:_Z3runPv\n"
            "   obj:/usr/lib/x86_64-linux-gnu/libc.so.6\n   fun:start_thread\n");
  EXPECT_TRUE(StackMatcher(frames).matches(entry));
}

TEST(SuppressionGenerator, ShortEntrySurvivesInlining) {
  const std::string header = "/usr/include/c++/12/vector";
  const FakeFrame allocate{"_ZNSaIiE8allocateEm", kApp, header};
  const FakeFrame grow{"_ZNSt6vectorIiSaIiEE7_M_growEv", kApp, header};
  const FakeFrame emplace{"_ZNSt6vectorIiSaIiEE12emplace_backIJiEEEvDpOT_", kApp, header};
  FakeProgram program;
  const Frames plain =
      program.frames({stand_in("_Znwm"), allocate, allocate, grow, emplace, {"_ZL4fillv"}, {"main"}});
  const Frames optimised = program.frames({stand_in("_Znwm"),
                                           inlined(allocate, "allocate"),
                                           grow,
                                           inlined(emplace, "emplace_back<int>"),
                                           inlined({"fill"}, "fill"),
                                           {"main"}});
  const Frames elsewhere =
      program.frames({stand_in("_Znwm"), grow, emplace, {"_Z5otherv"}, {"_ZL4fillv"}, {"main"}});
  for (const Frames* source : {&plain, &optimised}) {
    const Suppression entry = parse_suppressions(short_suppression(leak_at(*source)).text(), "x.supp").at(0);
    EXPECT_EQ(entry.name, "Leak_DefinitelyLost in fill");
    EXPECT_EQ(entry.frames.size(), 4U);
    EXPECT_TRUE(StackMatcher(plain).matches(entry)) << entry.text();
    EXPECT_TRUE(StackMatcher(optimised).matches(entry)) << entry.text();
    EXPECT_FALSE(StackMatcher(elsewhere).matches(entry)) << entry.text();
  }
}

TEST(SuppressionGenerator, ShortEntryLooksPastAllocationWrappers) {
  const Frames frames = FakeProgram().frames({stand_in("malloc"), {"xmalloc"}, {"load"}, {"main"}});
  EXPECT_THAT(short_suppression(leak_at(frames)).body(),
              testing::EndsWith("fun:*alloc\n   fun:xmalloc\n   fun:load\n"));
}

TEST(SuppressionGenerator, ShortEntryForAnInlinedLambdaNamesItsCaller) {
  const FakeFrame lambda = inlined({"operator()"}, "operator()");
  const FakeFrame sort{"_ZSt4sortv", kApp, "/usr/include/c++/12/algorithm"};
  FakeProgram program;
  const Suppression entry =
      short_suppression(leak_at(program.frames({stand_in("_Znwm"), lambda, sort, {"rank"}})));
  EXPECT_THAT(entry.body(), testing::EndsWith("fun:operator()\n   ...\n   fun:rank\n"));
  EXPECT_FALSE(StackMatcher(program.frames({stand_in("_Znwm"), lambda, {"other"}})).matches(entry));
}

TEST(SuppressionGenerator, ShortEntryPinsNoVersionAndOpensWithNoWildcard) {
  const auto stack = [](const char* library) {
    return FakeProgram().frames({stand_in("strchr"), {"", library, ""}, {"load"}});
  };
  const Suppression entry =
      short_suppression({{.kind = Kind::kUninitCondition, .stack = stack("/usr/lib/libglib-2.0.so.0.74")}});
  EXPECT_EQ(entry.body(), "   Memcheck:Cond\n   fun:strchr\n   ...\n   obj:*/libglib-*.so*\n   fun:load\n");
  EXPECT_TRUE(StackMatcher(stack("/lib64/libglib-2.1.so.1")).matches(entry));
  EXPECT_FALSE(StackMatcher(stack("/usr/lib/libgio-2.0.so.0.74")).matches(entry));
}

}  // namespace
}  // namespace mylna::report
