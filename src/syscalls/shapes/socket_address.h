#pragma once

#include "syscalls/argument.h"

namespace mylna::syscalls {

// Reports the fields of the address's family, and never padding or what follows a path. If `name` ends in a
// dot, the field's name follows it.
void check_socket_address(const Argument& argument, std::string_view name, Address address,
                          std::uint64_t length);

extern const Shape kSocketAddress;

}  // namespace mylna::syscalls
