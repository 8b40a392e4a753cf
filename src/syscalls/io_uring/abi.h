#pragma once

// What io_uring has gained since Linux 6.1.

#include <cstdint>

namespace mylna::syscalls::io_uring {

inline constexpr std::uint32_t kSetupNoMmap = 1U << 14;
inline constexpr std::uint32_t kSetupRegisteredFdOnly = 1U << 15;
inline constexpr std::uint32_t kSetupNoIndexArray = 1U << 16;
inline constexpr std::uint32_t kEnterRegisteredArgument = 1U << 6;
inline constexpr std::uint32_t kRegisterByIndex = 1U << 31;
inline constexpr std::uint64_t kBufferRingOffset = 0x80000000;
inline constexpr int kBufferRingGroupShift = 16;

enum NewerOperation : std::uint8_t {
  kOpWaitid = 50,
  kOpFixedFdInstall = 54,
  kOpFtruncate = 55,
  kOpBind = 56,
  kOpListen = 57,
  kOpEpollWait = 59,
  kOpReadvFixed = 60,
  kOpWritevFixed = 61,
  kOpPipe = 62,
};

}  // namespace mylna::syscalls::io_uring
