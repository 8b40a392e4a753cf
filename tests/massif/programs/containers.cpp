#include <cstdint>
#include <map>
#include <new>
#include <vector>

[[gnu::noinline]] void fill(std::vector<long>& numbers) { numbers.resize(100000); }

int main(int argc, char**) {
  std::vector<long> numbers;
  fill(numbers);
  std::map<int, std::vector<int>> lists;
  for (int i = 0; i < 5000; ++i) lists[i % 100].push_back(i);
  if (argc == 1) return 0;
  try {
    volatile std::size_t huge = SIZE_MAX / 4;
    numbers.back() = *static_cast<char*>(operator new(huge));
  } catch (const std::bad_alloc&) {
    return 0;
  }
  return 1;
}
