// Makes an error of each kind that a program survives.
#include <fcntl.h>
#include <malloc.h>
#include <unistd.h>
#include <valgrind/memcheck.h>

#include <cstdlib>
#include <cstring>
#include <new>

char table[256];
volatile char sink;

void misuse_values() {
  char* block = static_cast<char*>(malloc(16));
  sink = block[16];
  if (block[0] == 1) sink = 1;
  sink = table[static_cast<unsigned char>(block[1])];
  const int null = open("/dev/null", O_WRONLY);
  write(null, block, 4);
  VALGRIND_CHECK_MEM_IS_DEFINED(block, 4);
  strcpy(block, "abcdef");
  strcpy(block + 1, "ab");
  strncpy(block, block + 1, 4);
}

void misuse_the_heap() {
  free(table);
  free(malloc(-1));
  free(realloc(malloc(4), 0));
  free(memalign(24, 48));
  free(aligned_alloc(16, 0));
  operator delete(operator new(8), 16);
  operator delete(operator new(64, std::align_val_t(64)), std::align_val_t(32));
  VALGRIND_MEMPOOL_FREE(table, table);
}

void misuse_descriptors() {
  const int fd = open("/dev/null", O_RDONLY);
  close(fd);
  close(fd);
  write(77, "", 0);
}

int main() {
  misuse_values();
  misuse_the_heap();
  misuse_descriptors();
}
