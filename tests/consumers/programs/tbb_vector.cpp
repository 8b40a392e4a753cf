// TBB's scheduler and containers take their memory from its allocator.
#include <tbb/concurrent_vector.h>
#include <tbb/global_control.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <atomic>
#include <cstdio>
#include <thread>

int main() {
  tbb::concurrent_vector<int> squares;
  // A worker must have run, since what the scheduler keeps for it is still there at exit.
  const tbb::global_control threads(tbb::global_control::max_allowed_parallelism, 2);
  std::atomic<int> arrived = 0;
  tbb::task_arena(2).execute([&] {
    tbb::parallel_for(
        0, 2,
        [&](int) {
          for (++arrived; arrived < 2;) std::this_thread::yield();
        },
        tbb::simple_partitioner());
  });
  tbb::parallel_for(0, 1000, [&](int number) { squares.push_back(number * number); });
  std::printf("%zu squares\n", squares.size());
  volatile int* first = &squares[0];
  squares.clear();
  squares.shrink_to_fit();
  *first = 1;
}
