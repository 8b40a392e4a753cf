#pragma once

// Ways to keep an optimiser from removing a test's bug. The macros leave their errors on the caller's line.

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef __clang__
#define NOINLINE __attribute__((noinline))
#else
#define NOINLINE __attribute__((noipa))
#endif

#define CHECK(condition) \
  ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s is false\n", __LINE__, #condition), _exit(1)))

#define SKIP(reason) (fprintf(stderr, "%s\n", reason), _exit(77))

// The value, with nothing known about it to the compiler.
#define OPAQUE(value)                                    \
  ({                                                     \
    __typeof__(1 ? (value) : (value)) opaque_ = (value); \
    __asm__ volatile("" : "+r"(opaque_) : : "memory");   \
    opaque_;                                             \
  })

static volatile uint64_t sink;

// Computes and stores the value, and decides nothing on it.
#define KEEP(value) (sink = (uint64_t)(value))

// One conditional jump on whether the value is zero.
#define DECIDE(value) __asm__ volatile("test %0, %0; jz 1f; nop; 1:" : : "r"((uint64_t)(value)) : "cc")

// 64 undefined bits.
NOINLINE static uint64_t undefined(void) {
  volatile uint64_t* block = (volatile uint64_t*)OPAQUE(malloc(8));
  const uint64_t value = *block;
  free((void*)block);
  return value;
}

// `value`, with the bits of `mask` undefined.
NOINLINE static uint64_t blur(uint64_t value, uint64_t mask) {
  return OPAQUE(undefined() & mask) | OPAQUE(value & ~mask);
}

// Clears the dead stack and the scratch registers, where a stale pointer would hide a leak.
NOINLINE static void forget_pointers(void) {
  volatile char area[4096];
  for (size_t i = 0; i < sizeof area; i++) area[i] = 0;
  sink = 0;
  __asm__ volatile(
      "xor %%eax, %%eax; xor %%ecx, %%ecx; xor %%edx, %%edx; xor %%esi, %%esi; xor %%edi, %%edi;"
      "xor %%r8d, %%r8d; xor %%r9d, %%r9d; xor %%r10d, %%r10d; xor %%r11d, %%r11d" : : : "rax", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11", "cc");
}
