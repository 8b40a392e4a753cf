// A stripped library, and with -DAPP a program that uses it.
#include <stdlib.h>

void* vendor_start(void);

#ifdef APP
int main(void) {
  void *theirs = vendor_start(), *ours = malloc(4000);
  free(ours);
  free(theirs);
}
#else
static void* reserve(void) { return malloc(500000); }
void* vendor_start(void) { return reserve(); }
#endif
