// Each letter of the argument is a client request, or a call of work().
static volatile long sink;

static void request(unsigned long code, const char* text) {
  volatile unsigned long words[6] = {code, (unsigned long)text};
  unsigned long result = 0;
  __asm__ volatile("rolq $3, %%rdi; rolq $13, %%rdi; rolq $61, %%rdi; rolq $51, %%rdi; xchgq %%rbx, %%rbx"
                   : "+d"(result)
                   : "a"(words)
                   : "cc", "memory");
}

__attribute__((noipa)) void work(void) {
  for (int round = 0; round < 100; ++round) sink = round;
}

int main(int argc, char** argv) {
  static const char kLetters[] = "dztn+-";
  for (const char* letter = argv[argc - 1]; *letter != 0; ++letter) {
    if (*letter == 'w') work();
    if (*letter == '[' || *letter == ']') request(0x43470000 + (*letter == ']'), 0);
    for (int index = 0; kLetters[index] != 0; ++index) {
      if (kLetters[index] == *letter) request(0x43540000 + index, "named");
    }
  }
  return 0;
}
