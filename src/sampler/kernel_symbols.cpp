#include "sampler/kernel_symbols.h"

#include <algorithm>
#include <charconv>
#include <fstream>
#include <sstream>

#include "base/text.h"

namespace mylna::sampler {
namespace {

constexpr const char* kKernelSymbolsPath = "/proc/kallsyms";

}  // namespace

KernelSymbols::KernelSymbols(std::string_view text) {
  for (const std::string_view line : split(text, '\n')) {
    Address start = 0;
    const auto [after, error] = std::from_chars(line.data(), line.data() + line.size(), start, 16);
    const std::string_view rest = line.substr(after - line.data());
    if (error != std::errc() || start == 0 || rest.size() < 4 || rest[0] != ' ' || rest[2] != ' ') continue;
    const bool is_code = std::string_view("tTwW").find(rest[1]) != std::string_view::npos;
    symbols_.push_back({start, std::string(is_code ? rest.substr(3, rest.find('\t', 3) - 3) : "")});
  }
  // Of several names for one address the last is kept, since labels of sections come first.
  std::stable_sort(symbols_.begin(), symbols_.end(),
                   [](const Symbol& a, const Symbol& b) { return a.start < b.start; });
}

KernelSymbols KernelSymbols::of_running_kernel() {
  std::ostringstream text;
  text << std::ifstream(kKernelSymbolsPath).rdbuf();
  return KernelSymbols(text.view());
}

// Per-CPU variables may come first, and their offsets start at zero.
bool KernelSymbols::are_visible() {
  constexpr int kLinesToTry = 16;
  std::ifstream file(kKernelSymbolsPath);
  std::string line;
  for (int count = 0; count < kLinesToTry && std::getline(file, line); ++count) {
    if (line.find_first_not_of('0') < line.find(' ')) return true;
  }
  return false;
}

std::string_view KernelSymbols::name_at(Address address) const {
  const auto after = std::partition_point(
      symbols_.begin(), symbols_.end(), [address](const Symbol& symbol) { return symbol.start <= address; });
  return after == symbols_.begin() ? std::string_view() : std::prev(after)->name;
}

}  // namespace mylna::sampler
