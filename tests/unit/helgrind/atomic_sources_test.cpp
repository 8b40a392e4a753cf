#include "tools/helgrind/code/atomic_sources.h"

#include <gmock/gmock.h>

#include <random>

namespace mylna::helgrind {
namespace {

using Names = std::set<std::string, std::less<>>;

Names names_in(std::string_view text) {
  Names names;
  SourceFile(text).add_atomic_names(names);
  return names;
}

Atomicity line_of(std::string_view text, int line) {
  return SourceFile(text).atomicity_of(line, names_in(text));
}

TEST(AtomicSources, FindsDeclaredNames) {
  EXPECT_THAT(names_in("atomic_int a, b = 0; int plain;\n"
                       "_Atomic(struct node*) c;\n"
                       "struct s { long before; _Atomic long d[4]; long after; };\n"
                       "typedef _Atomic(int) Flag; Flag e;\n"
                       "void f(atomic_bool* g, int other);\n"
                       "#define LOAD(x) \\\n __atomic_load_n(x, 2)\n"
                       "#define TWICE(x) (2 * (x))\n"
                       "#define PEEK() LOAD(p)\n"),
              testing::UnorderedElementsAre("a", "b", "c", "d", "Flag", "e", "g", "LOAD", "PEEK"));
}

TEST(AtomicSources, JudgesLines) {
  EXPECT_EQ(line_of("x = 1;\natomic_store(&y, 1);\nz = 1;", 2), Atomicity::kAtomicStore);
  EXPECT_EQ(line_of("x = 1;\natomic_store(&y, 1);\nz = 1;", 1), Atomicity::kPlain);
  EXPECT_EQ(line_of("x = 1;\natomic_store(&y, 1);\nz = 1;", 3), Atomicity::kPlain);
  EXPECT_EQ(line_of("x = __atomic_load_n(\n&y,\n2);", 2), Atomicity::kAtomic);
  EXPECT_EQ(line_of("#pragma omp atomic read\nx = y;\nx = z;", 2), Atomicity::kAtomic);
  EXPECT_EQ(line_of("#pragma omp atomic read\nx = y;\nx = z;", 3), Atomicity::kPlain);
  EXPECT_EQ(line_of("non_atomic_count++, puts(\"atomic_load(x)\"); // atomic_store(y)", 1),
            Atomicity::kPlain);
}

TEST(AtomicSources, TakesAnyText) {
  const std::vector<std::string_view> pieces{"_Atomic", "atomic_int", "#",  "define", "include", "\"",  "'",
                                             "\\",      "/*",         "*/", "//",     "\n",      "\r",  " ",
                                             "(",       ")",          ";",  ",",      "x",       "\xFF"};
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    std::string text;
    for (unsigned count = random() % 16; count-- > 0;) text += pieces[random() % pieces.size()];
    for (const std::string& name : names_in(text)) EXPECT_THAT(text, testing::HasSubstr(name));
    EXPECT_NE(line_of(text, static_cast<int>(random() % 5)), Atomicity::kUnknown) << text;
  }
}

}  // namespace
}  // namespace mylna::helgrind
