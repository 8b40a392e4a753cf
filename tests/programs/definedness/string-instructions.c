// rep movs copies definedness in either direction, and rep stos spreads that of its register.
#include "support.h"

int main(void) {
  char* from = OPAQUE(malloc(300));
  char* to = OPAQUE(calloc(1, 300));
  memset(from, 1, 200);
  char *source = from, *destination = to;
  size_t count = 300;
  __asm__ volatile("rep movsb" : "+S"(source), "+D"(destination), "+c"(count) : : "memory");
  DECIDE(to[199]);
  DECIDE(to[200]);  // EXPECT: UninitCondition
  source = from + 99, destination = to + 299, count = 50;
  __asm__ volatile("std; rep movsb; cld" : "+S"(source), "+D"(destination), "+c"(count) : : "memory");
  DECIDE(to[250]);
  DECIDE(to[249]);  // EXPECT: UninitCondition
  destination = to, count = 4;
  __asm__ volatile("rep stosq" : "+D"(destination), "+c"(count) : "a"(blur(0, 0xff00)) : "memory");
  DECIDE(to[24]);
  DECIDE(to[25]);  // EXPECT: UninitCondition
  free(from);
  free(to);
  return 0;
}
