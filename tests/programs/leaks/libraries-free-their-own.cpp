// libc and libstdc++ release their buffers before the scan.
// ARGS: --show-leak-kinds=all
// LOG: All heap blocks were freed
#include <locale.h>
#include <time.h>

#include <iostream>

#include "support.h"

int main() {
  setlocale(LC_ALL, "C.UTF-8");
  const time_t epoch = 0;
  std::cout << gmtime(&epoch)->tm_year << std::endl;
  printf("%s\n", strerror(2));
  return 0;
}
