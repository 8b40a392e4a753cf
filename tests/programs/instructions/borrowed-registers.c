// r10 and r11 keep their values through code that does not name them, and a handler sees and sets them.
// BUILD: gcc -O2 -mno-red-zone
#define _GNU_SOURCE
#include <signal.h>
#include <stdio.h>
#include <ucontext.h>

static void on_fault(int signal, siginfo_t* info, void* context) {
  greg_t* registers = ((ucontext_t*)context)->uc_mcontext.gregs;
  printf("at the fault: %lld %lld\n", registers[REG_R10], registers[REG_R11]);
  registers[REG_R10] += 100;
  registers[REG_R11] += 100;
  registers[REG_RIP] += 2;
}

asm("leaf: ret\n"
    "faulting: call leaf; ud2; ret\n"
    "switching: lea 1f(%rip), %rax; jmp *%rax; 1: ret\n"
    "through_r11: mov %r11, %rdx; lea leaf(%rip), %r11; call *%r11; mov %rdx, %r11; ret\n"
    "through_r10: mov %r10, %rdx; lea 1f(%rip), %r10; jmp *%r10; 1: mov %rdx, %r10; ret\n");

int main(void) {
  sigaction(SIGILL, &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO}, 0);
  for (long round = 0; round < 3; ++round) {
    register long r10 asm("r10") = round + 10;
    register long r11 asm("r11") = round + 20;
    asm volatile("call leaf; call switching; call through_r11; call through_r10; call faulting; call leaf"
                 : "+r"(r10), "+r"(r11)
                 :
                 : "rax", "rdx", "memory");
    printf("after: %ld %ld\n", r10, r11);
  }
  return 0;
}
