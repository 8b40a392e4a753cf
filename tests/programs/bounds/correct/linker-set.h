// A loop walks from a section's start to its end, across separate variables that the linker has lined up.
#include <stdio.h>
#include <string.h>

struct command { const char *name; long cost; };

#define COMMAND(name, cost) \
    static const struct command name##_entry[1] __attribute__((used, section("commands"), aligned(16))) = {{#name, cost}}

COMMAND(open, 1);
COMMAND(seek, 2);
COMMAND(sync, 4);

extern const struct command __start_commands[], __stop_commands[];

NOINLINE static int linker_set(void) {
    struct command copy[3];
    long total = 0;
    for (const struct command *command = __start_commands; command < __stop_commands; command++) total += command->cost;
    memcpy(copy, __start_commands, (__stop_commands - __start_commands) * sizeof *copy);
    printf("%ld %zu\n", total, strlen(copy[2].name));
    return 0;
}
