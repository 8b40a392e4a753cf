// A thread that overflows its stack is told so, although its guard counts as part of the stack.
// BUILD: gcc -O0
// EXIT: SIGSEGV
// EXPECT-ANYWHERE: FatalSignal signal=SIGSEGV
// LOG: Stack overflow in thread #2
#include <pthread.h>

static void* descend(void* depth) {
  volatile char frame[300] = {0};
  return (char*)descend((char*)depth + 1) + frame[0];
}

int main(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, descend, NULL);
  return pthread_join(thread, NULL);
}
