// One store fills several members, and aligned loads read the padding after odd-sized objects.
#include <stdio.h>

struct header { char tag[3], kind; short lengths[2]; };
struct colour { unsigned char red, green, blue; };

_Alignas(16) int pairs[15] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
int evens[8];
_Alignas(8) struct colour ink = {1, 2, 3};

NOINLINE static int describe(const struct header *header) { return header->kind + header->lengths[1]; }
NOINLINE static int brightness(struct colour colour) { return colour.red + colour.green + colour.blue; }

NOINLINE static void take_evens(void) {
    for (int i = 0; i < 8; i++) evens[i] = pairs[2 * i] + 1;
}

NOINLINE static int merged_and_widened_accesses(void) {
    struct header header;
    header.tag[0] = 'a', header.tag[1] = 'b', header.tag[2] = 'c', header.kind = 4;
    header.lengths[0] = 5, header.lengths[1] = 6;
    take_evens();
    printf("%d %d %d\n", describe(&header), evens[7], brightness(ink));
    return 0;
}
