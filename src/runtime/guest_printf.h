#pragma once

#include <string>

#include "base/address.h"

namespace mylna::runtime {

// printf, of a format and a va_list in guest memory. A conversion that is not known, %n among them, is
// copied.
std::string format_guest_text(Address format, Address argument_list);

}  // namespace mylna::runtime
