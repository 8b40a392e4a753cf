#pragma once

#include "syscalls/argument.h"

namespace mylna::syscalls {

// The names of a socket address and its fields in messages.
struct AddressLabels {
  std::string_view whole, family, path, port, address, port6, flow6, address6, scope6, pid, groups;
};

#define MYLNA_ADDRESS_LABELS(name)                                                                         \
  AddressLabels {                                                                                          \
    name, name ".sa_family", name ".sun_path", name ".sin_port", name ".sin_addr", name ".sin6_port",      \
        name ".sin6_flowinfo", name ".sin6_addr", name ".sin6_scope_id", name ".nl_pid", name ".nl_groups" \
  }

// Reports the fields of the address's family, and never padding or what follows a path.
void check_socket_address(const Argument& argument, const AddressLabels& labels, Address address,
                          std::uint64_t length);

template <const AddressLabels& Labels>
inline constexpr Shape kSocketAddress = {
    [](const Argument& address) { check_socket_address(address, Labels, address.value(), address.count()); }};

}  // namespace mylna::syscalls
