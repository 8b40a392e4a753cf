#pragma once

#include <sys/mman.h>

#include "support.h"

// Defines `name`, a function that is copied to anonymous memory before each call, as if a JIT had made it.
#define GENERATED(name, assembly)                                                                  \
  __asm__(".pushsection .rodata; " #name "_start: " assembly "; " #name "_end: .popsection");      \
  extern const char name##_start[], name##_end[];                                                  \
  NOINLINE static long name(const void* argument) {                                                \
    void* code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); \
    memcpy(code, name##_start, name##_end - name##_start);                                         \
    return OPAQUE(((long (*)(const void*))code)(argument));                                        \
  }
