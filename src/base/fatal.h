#pragma once

#include <string_view>

namespace mylna {

// Ends the process over a fault of our own. The message says so, and where the guest was.
[[noreturn]] void internal_failure(std::string_view what);

// The runtime installs the function that prints the guest's position.
void set_failure_reporter(void (*reporter)(std::string_view what));

inline void require(bool invariant, std::string_view what) {
  if (!invariant) [[unlikely]]
    internal_failure(what);
}

}  // namespace mylna
