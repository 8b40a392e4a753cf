// Optimisers test an empty optional's unset value before its flag.
// BUILD: {gcc,clang} {-O2,-Os,-O3}
// VALGRIND-DIFFERS: it reports some of these
#include <optional>

#include "support.h"

static volatile int hits;
NOINLINE static void hit() { hits = hits + 1; }

template <class T>
NOINLINE static std::optional<T>* make_empty() {
  return new std::optional<T>;
}

NOINLINE static void by_value(std::optional<int> maybe) {
  if (maybe && *maybe == 7) hit();
}
NOINLINE static void in_range(std::optional<long> maybe) {
  if (maybe && *maybe > 3 && *maybe < 100) hit();
}
NOINLINE static void both(std::optional<int> a, std::optional<int> b) {
  if (a < b || a != b) hit();
}
NOINLINE static bool as_result(const std::optional<int>& maybe) { return maybe == 7; }
NOINLINE static void in_loop(std::optional<long> limit, int count) {
  for (long index = 0; index < count; ++index) {
    if (limit && index > *limit) break;
    hit();
  }
}

int main() {
  auto *narrow = make_empty<int>(), *other = make_empty<int>();
  auto* wide = make_empty<long>();
  by_value(*narrow);
  in_range(*wide);
  both(*narrow, *other);
  CHECK(!as_result(*narrow));
  in_loop(*wide, OPAQUE(5));
  CHECK(hits == 5);
  delete narrow;
  delete other;
  delete wide;
  return 0;
}
