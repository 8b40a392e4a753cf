// Boehm's collector scans stacks, registers and static data for whatever looks like a pointer.

#define GC_THREADS
#include <gc.h>
#include <pthread.h>
#include <stdio.h>

#include "planted.h"

struct tree {
  struct tree *left, *right;
};

static struct tree* grow(int depth) {
  if (depth == 0) return NULL;
  struct tree* tree = GC_MALLOC(sizeof *tree);
  tree->left = grow(depth - 1);
  tree->right = grow(depth - 1);
  return tree;
}

static long size_of(const struct tree* tree) {
  return tree == NULL ? 0 : 1 + size_of(tree->left) + size_of(tree->right);
}

static void* work(void* total) {
  const struct tree* kept = grow(12);
  for (int round = 0; round < 40; ++round) *(long*)total += size_of(grow(11));
  GC_gcollect();
  *(long*)total += size_of(kept);
  return NULL;
}

int main(void) {
  GC_INIT();
  long totals[2] = {0, 0};
  pthread_t other = 0;
  pthread_create(&other, NULL, work, &totals[1]);
  work(&totals[0]);
  pthread_join(other, NULL);
  printf("%ld %ld %d\n", totals[0], totals[1], planted_bugs());
  return 0;
}
