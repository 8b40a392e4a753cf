// Guard for precise compare rules: an unsigned compare over a set flag and an unset byte, where the unset
// byte decides the outcome.
// BUILD: gcc -O1
#include <stdlib.h>
#include <unistd.h>

int main(void) {
  volatile unsigned short* word = malloc(2);
  ((volatile unsigned char*)word)[1] = 1;
  if (*word < 0x180)  // EXPECT: UninitCondition
    getpid();
  free((void*)word);
  return 0;
}
