// Optimised library code copies padding and empty optionals, and merges tests of neighbouring fields.
// BUILD: {gcc,clang} -O2
#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "support.h"

struct Entry {
  char kind;
  std::optional<int> weight;
  std::variant<char, double> value;
};

NOINLINE static std::optional<int> weight_of(int i) {
  if (i % 3 == 0) return std::nullopt;
  return i * 7 % 11;
}

int main() {
  std::vector<Entry> entries;
  for (int i = 0; i < 500; i++) {
    entries.push_back({static_cast<char>('a' + i % 5), weight_of(i), 'x'});
    if (i % 2 == 0) entries.back().value = i * 0.5;
  }
  std::stable_sort(entries.begin(), entries.end(), [](const Entry& a, const Entry& b) { return a.weight < b.weight; });
  std::map<std::string, int> totals;
  for (const Entry& entry : entries) {
    if (entry.weight && *entry.weight > 3) totals[std::string(entry.value.index() * 20 + 1, entry.kind)]++;
  }
  for (const auto& [name, total] : totals) printf("%s %d\n", name.c_str(), total);
  return 0;
}
