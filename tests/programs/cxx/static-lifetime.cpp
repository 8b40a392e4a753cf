// Constructors before main and destructors after it are checked too.
#include "support.h"

struct Early {
  Early() {
    OPAQUE(buffer)[4] = 1;  // EXPECT: InvalidWrite says="0 bytes after a block of size 4"
  }
  ~Early() {
    delete[] OPAQUE(buffer);  // @delete
    KEEP(buffer[0]);  // EXPECT: InvalidRead freed=@delete
  }
  volatile char* buffer = new char[4];
};

Early early;

int main() { return 0; }
