// TBB's scheduler and containers take their memory from its allocator.
#include <tbb/concurrent_vector.h>
#include <tbb/parallel_for.h>

#include <cstdio>

int main() {
  tbb::concurrent_vector<int> squares;
  tbb::parallel_for(0, 1000, [&](int number) { squares.push_back(number * number); });
  std::printf("%zu squares\n", squares.size());
  volatile int* first = &squares[0];
  squares.clear();
  squares.shrink_to_fit();
  *first = 1;
}
