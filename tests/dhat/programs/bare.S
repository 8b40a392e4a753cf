// Reads 8 + 4 + 100 bytes and writes 8 + 4 + 100; the first 8 of each go through the stack pointer.
        .globl _start
_start: push %rax
        pop %rax
        lea buffer(%rip), %rsi
        addl $1, (%rsi)
        lea 100(%rsi), %rdi
        mov $100, %ecx
        rep movsb
        mov $231, %eax
        xor %edi, %edi
        syscall
        .lcomm buffer, 200
        .section .note.GNU-stack, "", @progbits
