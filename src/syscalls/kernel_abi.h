#pragma once

// The kernel's types where libc's differ, or where Debian 12's headers lack them.
// kernel_abi.cpp asserts that libc's other types have the kernel's sizes.

#include <cstdint>

#include "base/address.h"

namespace mylna::syscalls {

using KernelSigset = std::uint64_t;
using IntPair = int[2];

struct KernelSigaction {
  Address handler;
  std::uint64_t flags;
  Address restorer;
  KernelSigset mask;
};

// pselect6 and io_pgetevents have no register left for the mask's size.
struct SizedSigset {
  Address set;
  std::uint64_t size;
};

struct XattrArgs {
  Address value;
  std::uint32_t size;
  std::uint32_t flags;
};

// PROCMAP_QUERY's argument.
struct MappingQuery {
  std::uint64_t size, query_flags;
  Address query_address, start, end;
  std::uint64_t flags, page_size, offset, inode;
  std::uint32_t device_major, device_minor, name_size, build_id_size;
  Address name, build_id;
};
inline constexpr std::uint32_t kQueryMapping = 0xC0686611;

inline constexpr std::uint32_t kUstatSize = 32;
inline constexpr std::uint32_t kCachestatRangeSize = 16;
inline constexpr std::uint32_t kCachestatSize = 40;
inline constexpr std::uint32_t kTaskNameSize = 16;
inline constexpr std::uint64_t kMaxIovecs = 1024;

// The calls that came after Linux 6.1.
enum NewerCall : std::uint32_t {
  kUretprobe = 335,
  kUprobe = 336,
  kCachestat = 451,
  kFchmodat2 = 452,
  kMapShadowStack = 453,
  kFutexWake = 454,
  kFutexWait = 455,
  kFutexRequeue = 456,
  kStatmount = 457,
  kListmount = 458,
  kLsmGetSelfAttr = 459,
  kLsmSetSelfAttr = 460,
  kLsmListModules = 461,
  kMseal = 462,
  kSetxattrat = 463,
  kGetxattrat = 464,
  kListxattrat = 465,
  kRemovexattrat = 466,
  kOpenTreeAttr = 467,
  kFileGetattr = 468,
  kFileSetattr = 469,
  kListns = 470,
  kRseqSliceYield = 471,
};

constexpr bool is_failure(std::int64_t result) { return result < 0 && result >= -4095; }

}  // namespace mylna::syscalls
