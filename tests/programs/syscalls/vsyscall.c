// Old static programs ask the vsyscall page for the time.
// BUILD: gcc -O2
#include <signal.h>
#include <time.h>

#include "support.h"

static void absent(int signal) { _exit(0); }

int main(void) {
  // A kernel may lack the page, and Memcheck would report the jump if mylna did.
  signal(SIGSEGV, absent);
  time_t stored;
  const time_t now = ((time_t(*)(time_t*))0xffffffffff600400)(&stored);
  CHECK(now == stored && labs(time(NULL) - now) < 100);
  return 0;
}
