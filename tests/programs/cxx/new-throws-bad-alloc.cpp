// A failing operator new calls the new-handler and then throws bad_alloc.
// BUILD: gcc -O1
// VALGRIND-DIFFERS: its operator new cannot throw
#include <cstdio>
#include <new>

int main() {
  std::set_new_handler([] {
    std::puts("handler ran");
    std::set_new_handler(nullptr);
  });
  volatile std::size_t size = std::size_t(1) << 60;
  try {
    char* volatile p = new char[size];
    delete[] p;
    std::puts("allocated");
  } catch (const std::bad_alloc&) {
    std::puts("caught bad_alloc");
  }
}
