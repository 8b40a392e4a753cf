// One flag turns the checks off.
// BUILD: gcc -O0
// ARGS: --check-bounds=no
#include "support.h"

int first[4] = {1}, second[4] = {2}, copy[8];

int main(void) {
  for (int i = 0; i < OPAQUE(5); i++) KEEP(first[i]);
  memcpy(copy, first, OPAQUE(20));
  return 0;
}
