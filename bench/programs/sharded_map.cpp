// Two threads look up and update a hash map of 64 shards, each under its own mutex: many short critical
// sections.
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <thread>
#include <unordered_map>

constexpr int kShards = 64;
constexpr uint64_t kKeys = 50000;

struct alignas(64) Shard {
  std::mutex mutex;
  std::unordered_map<uint64_t, uint64_t> totals;
} shards[kShards];

void update(uint64_t state, long operations) {
  for (long i = 0; i < operations; i++) {
    state = state * 6364136223846793005u + 1442695040888963407u;
    uint64_t key = (state >> 33) % kKeys;
    Shard& shard = shards[key % kShards];
    std::lock_guard<std::mutex> hold(shard.mutex);
    shard.totals[key] += state >> 56;
  }
}

int main(int argc, char** argv) {
  long operations = 4000000 * (argc > 1 ? std::atof(argv[1]) : 1);
  std::thread a(update, 1, operations), b(update, 2, operations);
  a.join();
  b.join();
  uint64_t checksum = 0;
  for (const Shard& shard : shards)
    for (auto [key, total] : shard.totals) checksum += (key + 1) * total;
  std::printf("%llu\n", static_cast<unsigned long long>(checksum));
}
