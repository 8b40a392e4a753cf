// A constructor that forgets a member.
#include <memory>

#include "support.h"

struct Account {
  NOINLINE Account() : balance(0) {}
  long balance;
  bool frozen;
};

NOINLINE static void refuse() { KEEP(1); }

int main() {
  const auto account = std::make_unique<Account>();
  if (account->balance != 0) refuse();
  if (account->frozen) refuse();  // EXPECT: UninitCondition
  return 0;
}
