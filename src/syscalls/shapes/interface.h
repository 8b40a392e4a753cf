#pragma once

// The arguments of ioctls on network interfaces. An ifreq is an interface's name, and a union of which each
// request uses `Size` bytes.

#include <net/if.h>

#include "syscalls/argument.h"

namespace mylna::syscalls {

template <std::size_t Size>
inline constexpr Shape kInterfaceQuery = {[](const Argument& request) {
                                            request.reads_string(request.label(), request.value(), IFNAMSIZ);
                                            request.will_write(request.label(), request.value() + IFNAMSIZ,
                                                               Size);
                                          },
                                          [](const Argument& request, std::uint64_t /*result*/) {
                                            request.wrote(request.value() + IFNAMSIZ, Size);
                                          }};

template <std::size_t Size>
inline constexpr Shape kInterfaceSetting = {[](const Argument& request) {
  request.reads_string(request.label(), request.value(), IFNAMSIZ);
  request.reads(request.label(), request.value() + IFNAMSIZ, Size);
}};

// An ifconf and its array.
extern const Shape kInterfaceList;
// An ifreq with flags, whose name the kernel completes.
extern const Shape kNewInterface;
// An ifreq that points to a command of ethtool's.
extern const Shape kEthtoolRequest;

}  // namespace mylna::syscalls
