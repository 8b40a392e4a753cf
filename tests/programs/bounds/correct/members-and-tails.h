// Code steps from a member to its container, clears a run of members, and reads a static flexible array past its type's size.
#include <stddef.h>
#include <stdio.h>
#include <string.h>

struct hook { struct hook *next; };
struct task { long id; char name[8]; struct hook hook; int counters[2], errors, retries; };
struct list { int count, items[]; };

static struct list primes = {6, {2, 3, 5, 7, 11, 13}};

static long id_of(struct hook *hook) { return ((struct task *)((char *)hook - offsetof(struct task, hook)))->id; }

NOINLINE static int members_and_tails(void) {
    struct task task = {.id = 9, .retries = 3};
    volatile size_t tail = sizeof task - offsetof(struct task, counters);
    memset((char *)&task + offsetof(struct task, counters), 0, tail);
    int sum = 0;
    for (int i = 0; i < primes.count; i++) sum += primes.items[i];
    printf("%ld %d %d\n", id_of(&task.hook), task.retries, sum);
    return 0;
}
