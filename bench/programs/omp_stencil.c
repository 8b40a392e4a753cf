// Two OpenMP threads smooth a grid, with a barrier after each sweep: every cell is touched anew in every
// epoch.
#include <stdio.h>
#include <stdlib.h>

enum { SIDE = 1024 };

static void sweep(double (*restrict to)[SIDE], double (*restrict from)[SIDE]) {
#pragma omp for schedule(static)
  for (int y = 1; y < SIDE - 1; y++)
    for (int x = 1; x < SIDE - 1; x++)
      to[y][x] = 0.25 * (from[y - 1][x] + from[y + 1][x] + from[y][x - 1] + from[y][x + 1]);
}

int main(int argc, char** argv) {
  int rounds = 300 * (argc > 1 ? atof(argv[1]) : 1);
  double(*even)[SIDE] = calloc(SIDE, sizeof *even), (*odd)[SIDE] = calloc(SIDE, sizeof *odd);
  for (int y = 0; y < SIDE; y++)
    for (int x = 0; x < SIDE; x++) even[y][x] = odd[y][x] = 1 + (x * 7 + y * 13) % 101;
#pragma omp parallel num_threads(2)
  for (int round = 0; round < rounds; round++) {
    sweep(odd, even);
    sweep(even, odd);
  }
  double sum = 0;
  for (int y = 0; y < SIDE; y++) sum += even[y][y];
  printf("%.6f\n", sum);
  free(even);
  free(odd);
  return 0;
}
