#include <stddef.h>

// Filled in by the runtime from the C library's symbols.
int* (*volatile libc_errno_location)(void);

// Where the runtime sends an allocation that fails.
void* fail_allocation(int error) {
  if (libc_errno_location != NULL) *libc_errno_location() = error;
  return NULL;
}
