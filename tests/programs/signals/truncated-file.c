// Touching a mapping beyond its file's end raises SIGBUS at that address.
#include <fcntl.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>

#include "support.h"

static sigjmp_buf back;
static void* volatile fault;

static void on_bus(int number, siginfo_t* info, void* context) {
  fault = info->si_addr;
  siglongjmp(back, 1);
}

int main(void) {
  const int file = open("short", O_RDWR | O_CREAT, 0600);
  CHECK(ftruncate(file, 4096) == 0);
  volatile char* pages = mmap(NULL, 8192, PROT_READ, MAP_SHARED, file, 0);
  sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = on_bus, .sa_flags = SA_SIGINFO}, NULL);
  if (sigsetjmp(back, 1) == 0) KEEP(pages[4100]);
  CHECK(fault == pages + 4100);
  return 0;
}
