// Leak searches in mid-run, and Memcheck's monitor commands, by way of client requests.
#include <stdio.h>
#include <stdlib.h>
#include <valgrind/memcheck.h>

struct node {
  struct node* next;
  long value;
};
struct node* volatile kept;
volatile unsigned long hidden;

#define COMMAND(...)                          \
  do {                                        \
    char text[100];                           \
    snprintf(text, sizeof text, __VA_ARGS__); \
    VALGRIND_MONITOR_COMMAND(text);           \
  } while (0)

static void lose_list(void) {
  struct node* head = malloc(sizeof *head);
  head->next = malloc(40);
  hidden = ~(unsigned long)head;
}

static void lose_more(void) {
  void* volatile more = malloc(7);
  more = NULL;
}

static void say(const char* step) {
  __asm__ volatile("xor %%esi, %%esi; xor %%edi, %%edi; xor %%ecx, %%ecx" ::: "rsi", "rdi", "rcx");
  VALGRIND_PRINTF("%s\n", step);
}

int main(void) {
  kept = malloc(sizeof *kept);
  kept->next = NULL;
  lose_list();
  say("first");
  COMMAND("leak_check full reachable any");
  COMMAND("block_list 3");
  COMMAND("who_points_at %p", kept);
  lose_more();
  say("added");
  VALGRIND_DO_ADDED_LEAK_CHECK;
  free(((struct node*)~hidden)->next);
  free((void*)~hidden);
  COMMAND("block_list 1");
  say("changed");
  VALGRIND_DO_CHANGED_LEAK_CHECK;
  say("bits");
  COMMAND("make_memory noaccess %p 2", (char*)kept + 4);
  COMMAND("get_vbits %p[12]", kept);
  COMMAND("check_memory defined %p 8", &kept->value);
  VALGRIND_DISABLE_ADDR_ERROR_REPORTING_IN_RANGE(kept, 8);
  ((volatile char*)kept)[4] = 1;
  VALGRIND_ENABLE_ADDR_ERROR_REPORTING_IN_RANGE(kept, 8);
  ((volatile char*)kept)[5] = 1;
  return 0;
}
