// about: loops, a reduction, critical and single on the distribution's stripped libgomp, which spins and uses futexes
// build: gcc -O2 -g -fopenmp
// build: clang -O2 -gdwarf-4 -fopenmp
// expect: clean
#include <stdio.h>

enum { N = 400 };
long forward[N], backward[N];

int main(void) {
    long sum = 0, largest = 0, offset = 0;
    for (int round = 0; round < 3; round++) {
#pragma omp parallel num_threads(3)
        {
#pragma omp single
            offset += 5;
#pragma omp for schedule(dynamic, 16)
            for (int i = 0; i < N; i++) forward[i] = i + offset;
#pragma omp for reduction(+ : sum)
            for (int i = 0; i < N; i++) sum += backward[i] = forward[N - 1 - i];
#pragma omp critical
            if (backward[0] > largest) largest = backward[0];
        }
    }
    printf("%ld %ld\n", sum, largest);
    return 0;
}
