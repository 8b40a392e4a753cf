#include "origins.h"

#include <fmt/core.h>

#include <iterator>
#include <utility>

#include "request.h"

namespace mylna::fuzzer {
namespace {

// The result keeps the linker from merging them.
template <int kNumber>
[[gnu::noinline]] std::uint64_t origin(const void* place, const void* bits, std::size_t size) {
  return request(kSetBits, place, reinterpret_cast<std::uint64_t>(bits), size) + kNumber;
}

constexpr auto kOrigins = []<int... kNumbers>(std::integer_sequence<int, kNumbers...>) {
  return std::array{origin<kNumbers>...};
}
(std::make_integer_sequence<int, 32>());

}  // namespace

Origins::Origins(const std::string& log_path) : log_(log_path) {
  if (!log_) throw std::invalid_argument("cannot read " + log_path);
}

void Origins::set_bits(const void* place, const void* bits, std::size_t size) const {
  kOrigins[case_ % kOrigins.size()](place, bits, size);
}

std::string Origins::check(const void* place, std::size_t size) {
  request(kMonitorCommand, fmt::format("check_memory defined {} {}", place, size).c_str());
  const std::string answer(std::istreambuf_iterator<char>(log_), {});
  if (answer.find(fmt::format("origin<{}>", case_ % kOrigins.size())) != std::string::npos) return {};
  return answer.find("was created by") != std::string::npos ? "has the origin of another case"
                                                            : "has no origin";
}

}  // namespace mylna::fuzzer
