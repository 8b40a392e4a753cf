// The program behind the files in 0.1.0, which name its lines. Usage: app errors|crash|work
#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>

namespace store {

volatile long sink;

[[gnu::always_inline]] inline long square(long value) { return value * value; }

void work(long rounds) {
  void* const table = std::malloc(4000);
  for (long i = 0; i < rounds; ++i) sink = square(i);
  std::free(table);
}

void errors() {
  char* const block = static_cast<char*>(std::malloc(16));
  for (int i = 0; i < 3; ++i) sink = block[16];
  if (block[0] == 1) sink = 1;
  sink = write(open("/dev/null", O_WRONLY), block, 4);
}

}  // namespace store

int main(int argc, char** argv) {
  if (std::strcmp(argv[1], "work") == 0) {
    store::work(argc > 2 ? std::atol(argv[2]) : 1000);
    return 0;
  }
  store::errors();
  if (std::strcmp(argv[1], "crash") == 0) std::abort();
}
