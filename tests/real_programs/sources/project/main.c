int printf(const char* format, ...);
int sum(int count);

int main(void) {
  printf("%d\n", sum(100));
  return 0;
}
