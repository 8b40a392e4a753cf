// Control flow that is not a call and its return. The first argument chooses the kind.
#include <dlfcn.h>
#include <pthread.h>
#include <spawn.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#define APART extern "C" [[gnu::noipa]]

volatile long sink;
std::jmp_buf landing;
ucontext_t scheduler, coroutine;
volatile std::sig_atomic_t ticks;

[[gnu::always_inline]] inline long square(long value) { return value * value; }

APART void work(long rounds) {
  for (long round = 0; round < rounds; ++round) sink = square(sink + round);
}

APART long fib(long n) {
  if (n < 2) return n;
  const long sum = fib(n - 1) + fib(n - 2);
  sink = sum;
  return sum;
}

APART void odd(long n);
APART void even(long n) {
  if (n > 0) odd(n - 1);
}
APART void odd(long n) { even(n - 1); }

APART void thrower(bool jumps) {
  work(10);
  if (jumps) std::longjmp(landing, 1);
  throw 1;
}
APART void passer(bool jumps) {
  thrower(jumps);
  sink = 0;
}
APART void catcher() {
  try {
    passer(false);
  } catch (int) {
    work(20);
  }
}
APART void lander() {
  if (setjmp(landing) == 0) passer(true);
  work(20);
}

APART void yield() {
  swapcontext(&coroutine, &scheduler);
  sink = 0;
}
APART void body() {
  for (;;) {
    work(100);
    yield();
  }
}
APART void resume() {
  swapcontext(&scheduler, &coroutine);
  sink = 0;
}

APART void on_tick(int) {
  work(1000);
  ticks = ticks + 1;
}
APART void* task(void* rounds) {
  work(reinterpret_cast<long>(rounds));
  return nullptr;
}

APART void use_plugin(const char* path) {
  void* plugin = dlopen(path, RTLD_NOW);
  reinterpret_cast<void (*)()>(dlsym(plugin, "entry"))();
  dlclose(plugin);
}

int main(int, char** argv) {
  const auto is = [&](const char* kind) { return std::strcmp(argv[1], kind) == 0; };
  if (is("recursion")) {
    sink = fib(12);
    even(20000);
  } else if (is("unwinding")) {
    for (int round = 0; round < 5; ++round) {
      catcher();
      lander();
    }
  } else if (is("coroutine")) {
    static char stack[1 << 16];
    getcontext(&coroutine);
    coroutine.uc_stack = {stack, 0, sizeof stack};
    makecontext(&coroutine, body, 0);
    for (int round = 0; round < 5; ++round) {
      resume();
      work(5000);
    }
  } else if (is("signals")) {
    std::signal(SIGALRM, on_tick);
    const itimerval often{{0, 1000}, {0, 1000}};
    setitimer(ITIMER_REAL, &often, nullptr);
    while (ticks < 20) fib(10);
    std::signal(SIGALRM, SIG_IGN);
  } else if (is("threads")) {
    pthread_t threads[2];
    for (long index = 0; index < 2; ++index)
      pthread_create(&threads[index], nullptr, task, reinterpret_cast<void*>(1000000 * (index + 1)));
    for (const pthread_t thread : threads) pthread_join(thread, nullptr);
  } else if (is("fork")) {
    work(100);
    if (fork() == 0) work(1000);
    wait(nullptr);
  } else if (is("spawn")) {
    pid_t child = 0;
    posix_spawn(&child, "/bin/true", nullptr, nullptr, argv, nullptr);
    if (vfork() == 0) _exit(0);
    work(100);
  } else if (is("plugins")) {
    for (int round = 0; round < 6; ++round) use_plugin(argv[2 + round % 2]);
  } else if (is("wait")) {
    for (int next = 0; next != EOF; next = std::getchar()) {
      work(100);
      std::puts("ready");
      std::fflush(stdout);
    }
  } else {
    work(100);
    std::signal(SIGINT, SIG_DFL);  // a background job inherits SIG_IGN
    std::raise(std::atoi(argv[1]));
  }
  sink = 0;
}
