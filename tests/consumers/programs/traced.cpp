#include <cstdlib>
#include <new>

int main() {
  void* block = std::realloc(std::calloc(3, 4), 20);
  std::free(block);
  posix_memalign(&block, 32, 7);
  std::free(block);
  ::operator delete(::operator new(4), 4);
}
