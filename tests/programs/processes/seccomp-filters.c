// Seeded random filters give the kernel's results. Each answers one made-up call with an errno that it computes.
// BUILD: gcc -O2
// VALGRIND-DIFFERS: it does not pass on calls that it does not know
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>

#include "support.h"

enum { kFirstCall = 5000, kFilters = 100, kSteps = 40 };

static struct sock_filter random_step(int steps_left) {
  static const int operations[] = {BPF_ADD, BPF_SUB, BPF_MUL, BPF_AND, BPF_OR, BPF_XOR, BPF_LSH, BPF_RSH};
  static const int tests[] = {BPF_JEQ, BPF_JGT, BPF_JGE, BPF_JSET};
  const int source = rand() % 2 ? BPF_X : BPF_K;
  const int reach = steps_left < 3 ? steps_left : 3;
  switch (rand() % 12) {
    case 0: return (struct sock_filter)BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 16 + 4 * (rand() % 12));
    case 1: return (struct sock_filter)BPF_STMT(rand() % 2 ? BPF_LDX | BPF_IMM : BPF_LDX | BPF_W | BPF_LEN, rand());
    case 2: return (struct sock_filter)BPF_STMT(rand() % 2 ? BPF_ST : BPF_STX, rand() % 2);
    case 3: return (struct sock_filter)BPF_STMT(rand() % 2 ? BPF_LD | BPF_MEM : BPF_LDX | BPF_MEM, rand() % 2);
    case 4: return (struct sock_filter)BPF_STMT(BPF_MISC | (rand() % 2 ? BPF_TAX : BPF_TXA), 0);
    case 5: return (struct sock_filter)BPF_STMT(rand() % 2 ? BPF_ALU | BPF_NEG : BPF_ALU | BPF_DIV | BPF_K, 1 + rand() % 9);
    case 6: return (struct sock_filter)BPF_STMT(BPF_JMP | BPF_JA, rand() % reach);
    case 7:
    case 8: return (struct sock_filter)BPF_JUMP(BPF_JMP | tests[rand() % 4] | source, rand(), rand() % reach, rand() % reach);
    default: return (struct sock_filter)BPF_STMT(BPF_ALU | operations[rand() % 8] | source, rand() % 32);
  }
}

int main(void) {
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  srand(1);
  for (int call = kFirstCall; call < kFirstCall + kFilters; call++) {
    struct sock_filter rules[kSteps + 9] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
                                            BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 1, 0),
                                            BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW), BPF_STMT(BPF_ST, 0),
                                            BPF_STMT(BPF_STX, 1)};
    int count = 5;
    for (int left = kSteps; left > 0; left--) rules[count++] = random_step(left);
    rules[count++] = (struct sock_filter)BPF_STMT(BPF_ALU | BPF_AND | BPF_K, 0xFF);
    rules[count++] = (struct sock_filter)BPF_STMT(BPF_ALU | BPF_OR | BPF_K, SECCOMP_RET_ERRNO | 0x400);
    rules[count++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_A, 0);
    struct sock_fprog filter;
    memset(&filter, 0, sizeof filter);
    filter.len = count;
    filter.filter = rules;
    if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter, 0, 0) != 0) {
      CHECK(call == kFirstCall);
      SKIP("no seccomp");
    }
    for (int round = 0; round < 4; round++) {
      long a[6];
      for (int i = 0; i < 6; i++) a[i] = (long)rand() << 32 | rand();
      CHECK(syscall(call, a[0], a[1], a[2], a[3], a[4], a[5]) == -1);
      printf("%d%c", errno, round == 3 ? '\n' : ' ');
    }
  }
  return 0;
}
