// An undefined number is reported inside libc, under the line that printed it.
#include "support.h"

int main(void) {
  char text[32];
  snprintf(text, sizeof text, "%d", (int)blur(100, 3));  // EXPECT: UninitCondition|UninitValue
  return 0;
}
