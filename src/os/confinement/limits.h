#pragma once

#include "os/kernel.h"

namespace mylna::os {

// getrlimit, setrlimit and prlimit64. The limits on memory are kept from the kernel, and enforced by us.
long access_limit(Thread& thread, const Call& call);

// Gives the kernel the guest's limits, for a program that is to run natively, or as far as it can ours again.
void pass_on_memory_limits();
void take_back_memory_limits();
// For a program that is followed: a text for each limit that the guest has set.
std::vector<std::string> encoded_memory_limits();
void inherit_memory_limit(const std::string& encoded);

}  // namespace mylna::os
