#include <stddef.h>

// Filled in by the runtime from the C library's symbols.
int* (*volatile libc_errno_location)(void);

// Where the runtime sends an allocation that fails. It passes `errno_location` if the call was of a C
// library's own function, since each namespace of dlmopen has a library and an errno.
void* fail_allocation(int error, int* (*errno_location)(void)) {
  if (errno_location == NULL) errno_location = libc_errno_location;
  if (errno_location != NULL) *errno_location() = error;
  return NULL;
}
