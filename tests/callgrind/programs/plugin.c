static volatile int sink;

__attribute__((noipa)) static void NAME(void) { sink = 1; }

void entry(void) {
  NAME();
  sink = 0;
}
