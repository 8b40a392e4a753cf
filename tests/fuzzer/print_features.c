// Prints the words in which a program learns of the processor's features.

#include <cpuid.h>
#include <stdio.h>
#include <sys/auxv.h>

int main(int count, char** arguments, char** environment) {
  (void)count;
  (void)arguments;
  unsigned eax, ebx, ecx, edx;
  __cpuid(1, eax, ebx, ecx, edx);
  printf("1.ecx %u\n1.edx %u\n", ecx, edx);
  __cpuid_count(7, 0, eax, ebx, ecx, edx);
  printf("7.ebx %u\n7.ecx %u\n7.edx %u\n", ebx, ecx, edx);
  // getauxval would give the C library's own idea of AT_HWCAP.
  while (*environment++ != NULL) continue;
  for (const unsigned long* entry = (const unsigned long*)environment; entry[0] != AT_NULL; entry += 2) {
    if (entry[0] == AT_HWCAP) printf("hwcap %lu\n", entry[1]);
    if (entry[0] == AT_HWCAP2) printf("hwcap2 %lu\n", entry[1]);
  }
}
