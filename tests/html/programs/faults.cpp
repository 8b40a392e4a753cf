// Memory errors of several kinds. With an argument it makes one more, so two runs overlap only in part.

#include <unistd.h>

#include <cstdlib>
#include <map>
#include <string>

namespace store {

struct Account {
  int balance;
  int limit;

  int headroom() const;
};

int Account::headroom() const {
  return limit;  // the stale read
}

template <class Key>
Account* open_account(const std::map<Key, int>&) {
  return new Account;  // the allocation
}

void close_account(Account* account) {
  delete account;  // the free
}

}  // namespace store

void* volatile sink;

void leak(std::size_t size) { sink = std::malloc(size); }

int main(int argc, char**) {
  store::Account* account = store::open_account(std::map<std::string, int>());
  if (account->balance > 0) sink = account;
  if (write(STDOUT_FILENO, &account->limit, 1) < 0) return 1;
  store::close_account(account);
  for (int i = 0; i < 3; ++i) account->headroom();
  if (argc > 1) std::free(new int);
  leak(24);
  leak(4000);
  store::open_account(std::map<int, int>());
  sink = nullptr;
}
