#pragma once

// What io_uring has gained since Linux 6.1.

#include <cstdint>

namespace mylna::syscalls::io_uring {

inline constexpr std::uint32_t kSetupNoMmap = 1U << 14;
inline constexpr std::uint32_t kSetupRegisteredFdOnly = 1U << 15;
inline constexpr std::uint32_t kSetupNoIndexArray = 1U << 16;
inline constexpr std::uint32_t kSetupMixedCompletions = 1U << 18;
inline constexpr std::uint32_t kSetupMixedEntries = 1U << 19;
inline constexpr std::uint32_t kSetupRewind = 1U << 20;
inline constexpr std::uint32_t kCompletionKeepsBuffer = 1U << 4;
inline constexpr std::uint32_t kCompletionIsFiller = 1U << 5;
inline constexpr std::uint32_t kCompletionIsWide = 1U << 15;
inline constexpr std::uint16_t kTransferBundle = 1U << 4;
inline constexpr std::uint16_t kSendVectorized = 1U << 5;
inline constexpr std::uint32_t kTimeoutImmediate = 1U << 7;
inline constexpr std::uint32_t kRegisterBufferRingStatus = 26, kUnregisterBusyPoll = 28, kRegisterResize = 33;
inline constexpr std::uint32_t kEnterRegisteredArgument = 1U << 6;
inline constexpr std::uint32_t kRegisterByIndex = 1U << 31;
inline constexpr std::uint64_t kBufferRingOffset = 0x80000000;
inline constexpr int kBufferRingGroupShift = 16;

enum NewerOperation : std::uint8_t {
  kOpWaitid = 50,
  kOpFutexWait = 51,
  kOpFixedFdInstall = 54,
  kOpFtruncate = 55,
  kOpBind = 56,
  kOpListen = 57,
  kOpEpollWait = 59,
  kOpReadvFixed = 60,
  kOpWritevFixed = 61,
  kOpPipe = 62,
  kOpWideNop = 63,
  kOpWideCommand = 64,
};

enum SocketCommand : std::uint8_t { kGetOption = 2, kSetOption = 3, kGetName = 5 };

}  // namespace mylna::syscalls::io_uring
