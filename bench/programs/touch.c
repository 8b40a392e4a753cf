// Writes and then reads every word of one large block.
// usage: touch MEBIBYTES
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char** argv) {
  const size_t count = (argc > 1 ? atol(argv[1]) : 256) * (1 << 20) / sizeof(long);
  volatile long* words = malloc(count * sizeof *words);
  if (words == NULL) return 2;
  for (size_t i = 0; i < count; i++) words[i] = i;
  long sum = 0;
  for (size_t i = 0; i < count; i++) sum += words[i];
  free((void*)words);
  printf("%ld\n", sum);
}
