// Keeps many small blocks reachable at exit, for the leak check to follow.
// usage: live_blocks COUNT
#include <stdio.h>
#include <stdlib.h>

struct Node {
  struct Node* next;
  long value;
};

enum { CHAINS = 1024 };
struct Node* chains[CHAINS];

int main(int argc, char** argv) {
  const long count = argc > 1 ? atol(argv[1]) : 1000000;
  for (long i = 0; i < count; i++) {
    struct Node* node = malloc(sizeof *node + i % 3 * 8);
    if (node == NULL) return 2;
    *node = (struct Node){chains[i % CHAINS], i};
    chains[i % CHAINS] = node;
  }
  long sum = 0;
  for (const struct Node* node = chains[0]; node != NULL; node = node->next) sum += node->value;
  printf("%ld\n", sum);
}
