// A C++20 coroutine's frame is a heap block.
// BUILD: gcc {-O2,-O0} -std=c++20
#include <coroutine>

#include "support.h"

struct Task {
  struct promise_type {
    Task get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
  std::coroutine_handle<promise_type> handle;
};

NOINLINE static Task count(volatile int** exposed) {
  volatile int counter = 0;
  *exposed = &counter;
  for (;;) {
    counter = counter + 1;
    co_await std::suspend_always();
  }
}

int main() {
  volatile int* counter = nullptr;
  const Task task = count(&counter);
  task.handle.resume();
  CHECK(*counter == 2);
  task.handle.destroy();
  KEEP(*counter);  // EXPECT: InvalidRead size=4 says="free'd"
  return 0;
}
