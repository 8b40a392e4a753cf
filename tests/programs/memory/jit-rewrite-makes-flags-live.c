// A JIT reuses a page. The old code at a jump's target ignored the flags, and the new code reads them.
// BUILD: gcc -O1
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

typedef int (*compare)(int, int);

int main(void) {
    unsigned char *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    static const unsigned char head[] = {0x39, 0xf7, 0xeb, 0x3c};                   // cmp %esi,%edi; jmp page+64
    static const unsigned char ignores[] = {0x31, 0xc0, 0xc3};                      // xor %eax,%eax; ret
    static const unsigned char reads[] = {0x0f, 0x94, 0xc0, 0x0f, 0xb6, 0xc0, 0xc3}; // sete %al; movzbl %al,%eax; ret
    compare volatile equal = (compare)page;

    memcpy(page, head, sizeof head);
    memcpy(page + 64, ignores, sizeof ignores);
    for (int i = 0; i < 3; i++) equal(7, 7);

    memcpy(page + 64, reads, sizeof reads);
    int answer = equal(7, 7);
    printf("7 == 7 gives %d\n", answer);
    return answer != 1;
}
