#include "os/loader/main_stack.h"

#include <sys/resource.h>

#include <algorithm>

#include "base/raw_syscall.h"
#include "guest/layout.h"
#include "os/memory/memory_calls.h"

namespace mylna::os {

std::uint64_t main_stack_limit() {
  constexpr std::uint64_t kSmallest = 128 * kKiB, kInPlaceOfUnlimited = 4 * kGiB;
  rlimit limit{};
  getrlimit(RLIMIT_STACK, &limit);
  const std::uint64_t asked = process().options.main_stacksize;
  const std::uint64_t size = asked != 0                        ? asked
                             : limit.rlim_cur == RLIM_INFINITY ? kInPlaceOfUnlimited
                                                               : limit.rlim_cur;
  return page_up(std::clamp(size, kSmallest, guest::kMainStackZone.size()));
}

bool grow_main_stack(std::uint64_t size, int protection) {
  Range& stack = kernel().main_stack;
  if (stack.empty()) stack = {guest::kMainStackZone.end, guest::kMainStackZone.end};
  const Range more{stack.end - size, stack.start};
  if (more.empty()) return true;
  constexpr int kFlags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK | MAP_FIXED_NOREPLACE;
  if (syscall_failed(map_memory(more.start, more.size(), protection, kFlags, -1, 0))) return false;
  stack.start = more.start;
  tool().on_stack_created(more);
  return true;
}

void follow_stack_limit() {
  const Range old = kernel().main_stack;
  const auto mapping = process().space.find(old.start);
  if (!mapping || !grow_main_stack(main_stack_limit(), mapping->protection)) return;
  Thread& thread = *Thread::current();
  if (thread.calls.home() == old) thread.calls.set_home(kernel().main_stack);
}

}  // namespace mylna::os
