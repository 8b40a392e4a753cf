#pragma once

#include <cstdint>

// The first thread's stack is mapped whole, and grows when its limit does.
namespace mylna::os {

// What `ulimit -s` or --main-stacksize allows.
std::uint64_t main_stack_limit();
// To at least `size` bytes. Returns false if it cannot.
bool grow_main_stack(std::uint64_t size, int protection);
void follow_stack_limit();

}  // namespace mylna::os
