// The program's own operator new (out of line) and operator delete (inlined) both keep running and are not
// called a mismatch.
// BUILD: gcc -O2
// VALGRIND-DIFFERS: it replaces the program's operator new
#include <cstdio>
#include <cstdlib>
#include <new>

static int made, released;

__attribute__((noipa)) void* operator new(std::size_t n) {
  made++;
  if (void* p = std::malloc(n ? n : 1)) return p;
  throw std::bad_alloc();
}
void operator delete(void* p) noexcept { released++, std::free(p); }
void operator delete(void* p, std::size_t) noexcept { released++, std::free(p); }

int main() {
  long* volatile p = new long(4);
  delete p;
  std::printf("made %d, released %d\n", *(volatile int*)&made, *(volatile int*)&released);
}
