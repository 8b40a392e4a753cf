// TBB's algorithms and containers, used correctly by four threads.
#include <tbb/tbb.h>

#include <cstdio>
#include <numeric>
#include <string>
#include <vector>

static long fibonacci(int n) {
  if (n < 2) return n;
  long first = 0, second = 0;
  tbb::task_group group;
  group.run([&] { first = fibonacci(n - 1); });
  group.run_and_wait([&] { second = fibonacci(n - 2); });
  return first + second;
}

static void work() {
  using Range = tbb::blocked_range<std::size_t>;
  std::vector<long> values(100000);
  tbb::parallel_for(std::size_t{0}, values.size(), [&](std::size_t at) { values[at] = at * 7919 % 10007; });
  tbb::parallel_sort(values.begin(), values.end());
  const long sum = tbb::parallel_reduce(
      Range(0, values.size()), 0L,
      [&](const Range& part, long so_far) {
        return std::accumulate(values.begin() + part.begin(), values.begin() + part.end(), so_far);
      },
      std::plus<>());

  using Counts = tbb::concurrent_hash_map<long, int>;
  Counts counts;
  tbb::concurrent_queue<std::string> names;
  tbb::concurrent_vector<long> kept;
  tbb::enumerable_thread_specific<long> visits;
  tbb::spin_mutex mutex;
  long guarded = 0;
  tbb::parallel_for_each(values.begin(), values.begin() + 20000, [&](long value) {
    Counts::accessor entry;
    counts.insert(entry, value % 500);
    ++entry->second;
    names.push(std::to_string(value) + " is a name that lies on the heap");
    if (std::string name; names.try_pop(name)) kept.push_back(name.size());
    ++visits.local();
    const tbb::spin_mutex::scoped_lock lock(mutex);
    guarded += value;
  });

  int next = 0;
  long piped = 0;
  const auto source =
      tbb::make_filter<void, int>(tbb::filter_mode::serial_in_order, [&](tbb::flow_control& flow) {
        if (next == 2000) flow.stop();
        return next++;
      });
  const auto square =
      tbb::make_filter<int, long>(tbb::filter_mode::parallel, [](int n) { return 1L * n * n; });
  const auto sink =
      tbb::make_filter<long, void>(tbb::filter_mode::serial_in_order, [&](long n) { piped += n; });
  tbb::parallel_pipeline(8, source & square & sink);
  std::printf("%ld %zu %ld %ld %ld %ld\n", sum, counts.size(), visits.combine(std::plus<>()), guarded, piped,
              fibonacci(18));
}

int main() {
  const tbb::global_control threads(tbb::global_control::max_allowed_parallelism, 4);
  tbb::task_scheduler_handle scheduler{tbb::attach{}};
  tbb::task_arena(4).execute(work);
  tbb::finalize(scheduler);
}
