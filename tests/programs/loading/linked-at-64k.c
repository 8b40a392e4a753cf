// A program may be linked at the lowest address that Linux allows, with data that reaches past 1 MB.
// BUILD: gcc -O2 -no-pie -Wl,-Ttext-segment=0x10000
#include "support.h"

static char table[2 << 20];

int main(int argc, char** argv) {
  memset(OPAQUE(table), 'x', sizeof table - 1);
  CHECK(strlen(OPAQUE(table)) == sizeof table - 1);
  return 0;
}
