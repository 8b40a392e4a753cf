// With --trace-children the program that is executed is checked too.
// ARGS: --trace-children=yes
#include "support.h"

int main(int argc, char** argv) {
  if (argc == 1) {
    execl("./missing", "missing", NULL);
    execl(argv[0], argv[0], "again", NULL);
    return 1;
  }
  DECIDE(undefined());  // EXPECT: UninitCondition
  return 0;
}
