// The launcher. It hides the user's environment from the runtime's dynamic linker, behind a prefix
// that mylna_runtime.cpp takes off, and sees to it that the kernel maps the runtime at the top.

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/personality.h>
#include <sys/resource.h>
#include <unistd.h>

#include "launch_protocol.h"

static int fail(const char* what, const char* path) {
  (void)fprintf(stderr, "mylna: cannot %s %s: %s\n", what, path, strerror(errno));
  return 1;
}

static char* joined(const char* first, const char* second) {
  char* text = malloc(strlen(first) + strlen(second) + 1);
  if (text == NULL) exit(fail("copy", "the environment"));
  (void)stpcpy(stpcpy(text, first), second);
  return text;
}

// A huge stack limit, like the legacy layout, moves the kernel's mappings down into the guest's space.
static char* normalise_layout(void) {
  const int persona = personality(0xFFFFFFFF);
  if (persona != -1 && (persona & ADDR_COMPAT_LAYOUT) != 0) personality(persona & ~ADDR_COMPAT_LAYOUT);
  const rlim_t largest = (rlim_t)1 << 30;
  struct rlimit limit;
  if (getrlimit(RLIMIT_STACK, &limit) != 0 || limit.rlim_cur <= largest) return NULL;
  char number[24];
  (void)snprintf(number, sizeof number, "%lu", limit.rlim_cur);
  limit.rlim_cur = largest;
  setrlimit(RLIMIT_STACK, &limit);
  return joined(MYLNA_STACK_LIMIT_VARIABLE "=", number);
}

int main(int argc, char** argv, char** environment) {
  (void)argc;
  char self[PATH_MAX] = "";
  if (readlink("/proc/self/exe", self, sizeof self - 1) <= 0) return fail("read", "/proc/self/exe");
  *strrchr(self, '/') = '\0';
  char* runtime = joined(self, "/../libexec/mylna/mylna-runtime");

  size_t count = 0;
  while (environment[count] != NULL) ++count;
  char** wrapped = calloc(2 * count + 2, sizeof *wrapped);
  if (wrapped == NULL) return fail("copy", "the environment");
  char** next = wrapped;
  for (size_t index = 0; index < count; ++index) {
    *next++ = joined(MYLNA_GUEST_PREFIX, environment[index]);
    if (strncmp(environment[index], "MYLNA_DEBUG_", strlen("MYLNA_DEBUG_")) == 0)
      *next++ = environment[index];
  }
  *next = normalise_layout();
  execve(runtime, argv, wrapped);
  return fail("start", runtime);
}
