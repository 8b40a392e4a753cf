// The launcher. It hides the user's environment from the runtime's dynamic linker, behind a prefix
// that mylna_runtime.cpp takes off, and sees to it that the kernel maps the runtime at the top.
// It has no C library, whose start asks the processor questions that are slow in a virtual machine.

#include <errno.h>
#include <linux/limits.h>
#include <linux/mman.h>
#include <linux/personality.h>
#include <linux/resource.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/syscall.h>

#include "launch_protocol.h"

static long call(long number, long a, long b, long c, long d) {
  register long r10 __asm__("r10") = d;
  register long r8 __asm__("r8") = -1;  // mmap's descriptor and offset
  register long r9 __asm__("r9") = 0;
  __asm__ volatile("syscall"
                   : "+a"(number)
                   : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                   : "rcx", "r11", "memory");
  return number;
}

// These two return the end of what they wrote, where they leave a null.
static char* append(char* end, const char* text) {
  while ((*end = *text++) != '\0') ++end;
  return end;
}

static char* append_number(char* end, unsigned long number) {
  if (number >= 10) end = append_number(end, number / 10);
  *end++ = (char)('0' + number % 10);
  return append(end, "");
}

static bool starts_with(const char* text, const char* prefix) {
  while (*prefix != '\0' && *text == *prefix) ++text, ++prefix;
  return *prefix == '\0';
}

static char* append_error(char* end, long error) {
  switch (error) {
    case E2BIG: return append(end, "Argument list too long");
    case EACCES: return append(end, "Permission denied");
    case EAGAIN: return append(end, "Resource temporarily unavailable");
    case ENOENT: return append(end, "No such file or directory");
    case ENOEXEC: return append(end, "Exec format error");
    case ENOMEM: return append(end, "Cannot allocate memory");
    case EPERM: return append(end, "Operation not permitted");
    default: return append_number(append(end, "errno "), error);
  }
}

static _Noreturn void fail(const char* action, const char* object, long result) {
  static char message[2 * PATH_MAX];
  char* end = append(append(append(append(message, "mylna: cannot "), action), object), ": ");
  end = append(append_error(end, -result), "\n");
  call(SYS_write, 2, (long)message, end - message, 0);
  for (;;) call(SYS_exit_group, 1, 0, 0, 0);
}

// A huge stack limit, like the legacy layout, moves the kernel's mappings down into the guest's space.
static char* normalise_layout(void) {
  const long persona = call(SYS_personality, 0xFFFFFFFF, 0, 0, 0);
  if (persona >= 0 && (persona & ADDR_COMPAT_LAYOUT) != 0)
    call(SYS_personality, persona & ~ADDR_COMPAT_LAYOUT, 0, 0, 0);
  const unsigned long largest = 1UL << 30;
  static struct rlimit limit;
  call(SYS_getrlimit, RLIMIT_STACK, (long)&limit, 0, 0);
  if (limit.rlim_cur <= largest) return NULL;
  static char variable[sizeof MYLNA_STACK_LIMIT_VARIABLE + 24];
  append_number(append(variable, MYLNA_STACK_LIMIT_VARIABLE "="), limit.rlim_cur);
  limit.rlim_cur = largest;
  call(SYS_setrlimit, RLIMIT_STACK, (long)&limit, 0, 0);
  return variable;
}

static const char* find_runtime(void) {
  static const char from_bin[] = "/../libexec/mylna/mylna-runtime";
  static char path[PATH_MAX + sizeof from_bin];
  long length = call(SYS_readlink, (long)"/proc/self/exe", (long)path, PATH_MAX, 0);
  if (length < 0) fail("read ", "/proc/self/exe", length);
  while (length > 0 && path[length] != '/') --length;
  append(path + length, from_bin);
  return path;
}

static char** wrap(char** environment) {
  size_t pointers = 2, bytes = 0;
  for (char** variable = environment; *variable != NULL; ++variable) {
    pointers += 2;
    bytes += sizeof MYLNA_GUEST_PREFIX;
    for (const char* letter = *variable; *letter != '\0'; ++letter) ++bytes;
  }
  const long memory = call(SYS_mmap, 0, (long)(pointers * sizeof(char*) + bytes), PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS);
  if (memory < 0) fail("copy ", "the environment", memory);
  char** const wrapped = (char**)memory;
  char** next = wrapped;
  char* text = (char*)(wrapped + pointers);
  for (char** variable = environment; *variable != NULL; ++variable) {
    *next++ = text;
    text = append(append(text, MYLNA_GUEST_PREFIX), *variable) + 1;
    if (starts_with(*variable, "MYLNA_DEBUG_")) *next++ = *variable;
  }
  *next = normalise_layout();
  return wrapped;
}

// `stack` is as the kernel leaves it: the count of arguments, then both lists.
_Noreturn void launch(long* stack) {
  char** arguments = (char**)(stack + 1);
  const char* runtime = find_runtime();
  char** environment = wrap(arguments + stack[0] + 1);
  fail("start ", runtime, call(SYS_execve, (long)runtime, (long)arguments, (long)environment, 0));
}

__asm__(".text\n.globl _start\n_start:\n  mov %rsp, %rdi\n  call launch");
