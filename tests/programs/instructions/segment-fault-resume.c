// String instructions with a segment prefix fault half-way. The handler sees exact registers, and they go on.
// BUILD: gcc -O2
// VALGRIND-DIFFERS: it does not know these prefixed instructions
#define _GNU_SOURCE
#include <asm/prctl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <ucontext.h>

#include "support.h"

enum { kPage = 4096, kBefore = 5, kCount = 12 };
static char* pages;
static volatile greg_t rsi_at_fault, rcx_at_fault, rbx_at_fault;

static void on_fault(int number, siginfo_t* info, void* context) {
  const greg_t* registers = ((ucontext_t*)context)->uc_mcontext.gregs;
  CHECK((size_t)((char*)info->si_addr - (pages + kPage)) < kCount);  // a processor may copy in any order
  rsi_at_fault = registers[REG_RSI];
  rcx_at_fault = registers[REG_RCX];
  rbx_at_fault = registers[REG_RBX];
  mprotect(pages + kPage, kPage, PROT_READ);
}

static void hide_second_page(void) { CHECK(mprotect(pages + kPage, kPage, PROT_NONE) == 0); }

int main(void) {
  pages = mmap(NULL, 2 * kPage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memcpy(pages + kPage - kBefore, "hello, world", kCount);
  CHECK(syscall(SYS_arch_prctl, ARCH_SET_GS, pages) == 0);
  sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO}, NULL);

  char copy[kCount], *to = copy;
  long from = kPage - kBefore, count = kCount;
  hide_second_page();
  __asm__ volatile("rep movsb %%gs:(%%rsi), (%%rdi)" : "+S"(from), "+D"(to), "+c"(count) : : "memory");
  CHECK(rsi_at_fault + rcx_at_fault == kPage - kBefore + kCount && rsi_at_fault <= kPage);
  CHECK(from == kPage - kBefore + kCount && count == 0 && memcmp(copy, "hello, world", kCount) == 0);

  const char* other = "hello, there";
  from = kPage - kBefore, count = kCount;
  hide_second_page();
  __asm__ volatile("repe cmpsb (%%rdi), %%gs:(%%rsi)" : "+S"(from), "+D"(other), "+c"(count) : : "memory", "cc");
  CHECK(rsi_at_fault + rcx_at_fault == kPage - kBefore + kCount && rsi_at_fault <= kPage);
  CHECK(from == kPage + 3 && count == 4);

  unsigned char letter = 10;
  hide_second_page();
  __asm__ volatile("xlat %%gs:(%%rbx)" : "+a"(letter) : "b"(kPage - 10L) : "memory");
  CHECK(rbx_at_fault == kPage - 10 && letter == ',');
  return 0;
}
