// 1,100 different errors, and then, with an argument, SIGKILL.
#include <signal.h>
#include <stdlib.h>

int main(int argc, char** argv) {
  char* block = malloc(8);
  asm volatile(".rept 1100\nmovb $1, 8(%0)\n.endr" : : "r"(block));
  free(block);
  return argc > 1 ? raise(SIGKILL) : 0;
}
