// Bugs for a native library of each runtime. Memcheck must find each. All but the wild store, which
// has to be asked for, are harmless in a native run.

#include "planted.h"

#include <stdlib.h>

static volatile int sink;

static void planted_overrun(void) {
  int* volatile block = calloc(3, sizeof(int));
  block[3] = 1;
  free(block);
}

static void planted_use_after_free(void) {
  int* volatile block = calloc(16, sizeof(int));
  free(block);
  sink = block[8];
}

static void planted_unset_block(void) {
  int* volatile block = malloc(sizeof(int));
  if (*block == 42) sink = 1;
  free(block);
}

static void planted_unset_local(void) {
  int local;
  const int* volatile pointer = &local;
  if (*pointer == 42) sink = 1;
}

static int* volatile dangling;

static void leak_frame(void) {
  int frame[256];
  dangling = frame;
}

static void planted_dead_frame(void) {
  leak_frame();
  *dangling = 1;
}

static void planted_wild_store(void) {
  int* volatile nowhere = NULL;
  nowhere[2] = 1;
}

int planted_bugs(void) {
  planted_overrun();
  planted_use_after_free();
  planted_unset_block();
  planted_unset_local();
  planted_dead_frame();
  if (getenv("PLANTED_CRASH") != NULL) planted_wild_store();
  return 5;
}
