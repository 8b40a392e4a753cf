#pragma once

#include <array>
#include <cstdint>

namespace mylna::fuzzer {

enum Request : std::uint32_t {
  kCountErrors = 0x1201,
  kMonitorCommand = 0x1202,
  kMakeDefined = 0x4D430002,
  kGetBits = 0x4D430008,
  kSetBits = 0x4D430009,
  kToggleCollect = 0x43540002,
};

// A client request. It gives 0 in a native run.
[[gnu::always_inline]] inline std::uint64_t request(Request code, const void* first = nullptr,
                                                    std::uint64_t second = 0, std::uint64_t third = 0) {
  const std::array<std::uint64_t, 6> arguments{code, reinterpret_cast<std::uint64_t>(first), second, third};
  std::uint64_t result = 0;
  asm volatile("rol $3, %%rdi; rol $13, %%rdi; rol $61, %%rdi; rol $51, %%rdi; xchg %%rbx, %%rbx"
               : "+d"(result)
               : "a"(arguments.data())
               : "cc", "memory");
  return result;
}

}  // namespace mylna::fuzzer
