// VALGRIND_CLO_CHANGE adds a suppression file, which hides later errors. One that cannot be read changes nothing.
// BUILD: gcc -O0
// LOG: CLO_CHANGE is ignored: .*absent\.supp
// VALGRIND-DIFFERS: it exits if the file cannot be read
#include <valgrind/valgrind.h>

#include "support.h"

NOINLINE static void hidden(void) { DECIDE(undefined()); }

int main(void) {
  DECIDE(undefined());  // EXPECT: UninitCondition
  char option[] = "--suppressions=/tmp/mylna-late-XXXXXX";
  char* path = strchr(option, '/');
  dprintf(mkstemp(path), "{\n late\n Memcheck:Cond\n fun:hidden\n}\n");
  VALGRIND_CLO_CHANGE("--suppressions=absent.supp");
  VALGRIND_CLO_CHANGE(option);
  unlink(path);
  hidden();
  return 0;
}
