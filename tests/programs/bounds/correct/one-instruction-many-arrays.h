// One store serves adjacent arrays in turn, so its addresses rise without a break across their border.
#include <stdio.h>

int red[8], green[8], blue[8];

NOINLINE static int one_instruction_many_arrays(void) {
    int odd[8], even[8];
    int *planes[] = {red, green, blue, even, odd};
    for (int plane = 0; plane < 5; plane++)
        for (int i = 0; i < 8; i++) planes[plane][i] = plane + i;
    for (int i = 0; i < 16; i++) {
        int *target = i % 2 ? odd : even;
        target[i / 2] += i;
    }
    int *cursor = even;
    for (int i = 0; i < 16; i++) {
        if (i == 8) cursor = odd;
        *cursor++ += 1;
    }
    printf("%d %d %d\n", blue[7], odd[7], even[7]);
    return 0;
}
