// usage: long_run talk|idle|killed|grow
// "talk" takes a step at each SIGUSR1, "idle" never ends, and the others take much memory at once.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static volatile sig_atomic_t asked;
static void* volatile kept;
static void ask(int signal) { asked = signal; }

static void* first_site(size_t size) { return malloc(size); }

// Without a system call.
static void spin(void) {
  while (!asked) {
  }
  asked = 0;
}

int main(int argc, char** argv) {
  signal(SIGUSR1, ask);
  kept = first_site(3 << 20);
  if (strcmp(argv[1], "talk") == 0) {
    ((volatile char*)kept)[3 << 20] = 1;
    puts("ready");
    spin();
    fputs("half a ", stdout);
    fflush(stdout);
    spin();
    puts("line");
    spin();
  } else if (strcmp(argv[1], "idle") == 0) {
    for (;;) usleep(1000);
  } else {
    const size_t size = 48 << 20;
    kept = memset(first_site(size), 1, size);
    if (strcmp(argv[1], "killed") == 0) kill(getpid(), SIGKILL);
    for (int count = 0; count < 1000; ++count) kept = first_site(count);
  }
}
