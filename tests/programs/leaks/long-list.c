// The scan follows a list of 200,000 blocks without recursion.
// LOG: still reachable: 1,600,000 bytes in 200,000 blocks
#include "support.h"

void* volatile head;

int main(void) {
  for (int i = 0; i < 200000; i++) {
    void** node = malloc(sizeof *node);
    *node = head;
    head = node;
  }
  return 0;
}
