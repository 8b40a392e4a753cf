#pragma once

#include <linux/futex.h>
#include <sys/syscall.h>

#include <atomic>
#include <climits>
#include <cstdint>

namespace mylna {

// Returns the kernel's value (minus errno on failure) and touches neither errno nor a vector register.
template <class A = long, class B = long, class C = long, class D = long, class E = long, class F = long>
long raw_syscall(long number, A a = 0, B b = 0, C c = 0, D d = 0, E e = 0, F f = 0) {
  long result = number;
  register long r10 asm("r10") = (long)d;
  register long r8 asm("r8") = (long)e;
  register long r9 asm("r9") = (long)f;
  asm volatile("syscall"
               : "+a"(result)
               : "D"((long)a), "S"((long)b), "d"((long)c), "r"(r10), "r"(r8), "r"(r9)
               : "rcx", "r11", "memory");
  return result;
}

constexpr bool syscall_failed(long result) { return result < 0 && result > -4096; }

inline void wait_while_equal(const std::atomic<int>& word, int value) {
  while (word == value) raw_syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, value);
}
inline void wake_all(const std::atomic<int>& word) {
  raw_syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, INT_MAX);
}

}  // namespace mylna
