// A hundred functions that each turn out to be recursive, after much other code has run.
#include <utility>

volatile int sink;

template <int kNumber>
[[gnu::noipa]] void work(int depth) {
  if (depth > 0) work<kNumber>(depth - 1);
  sink = kNumber;
}

template <int... kNumbers>
[[gnu::noipa]] void run_all(int recursing, std::integer_sequence<int, kNumbers...> /*numbers*/) {
  (work<kNumbers>(kNumbers == recursing ? 2 : 0), ...);
}

int main() {
  for (int recursing = 0; recursing < 100; ++recursing)
    run_all(recursing, std::make_integer_sequence<int, 100>());
}
