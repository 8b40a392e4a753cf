// Two threads sort the halves of an array, which are then merged: many accesses and almost no
// synchronisation.
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <thread>
#include <vector>

int main(int argc, char** argv) {
  std::vector<uint32_t> keys(5000000 * (argc > 1 ? std::atof(argv[1]) : 1)), merged(keys.size());
  uint64_t state = 1;
  for (uint32_t& key : keys) {
    state = state * 6364136223846793005u + 1442695040888963407u;
    key = state >> 32;
  }
  auto middle = keys.begin() + keys.size() / 2;
  std::thread lower([&] { std::sort(keys.begin(), middle); });
  std::thread upper([&] { std::sort(middle, keys.end()); });
  lower.join();
  upper.join();
  std::merge(keys.begin(), middle, middle, keys.end(), merged.begin());
  uint64_t checksum = 0;
  for (uint32_t key : merged) checksum = checksum * 1000003 + key;
  std::printf("%llu\n", static_cast<unsigned long long>(checksum));
}
