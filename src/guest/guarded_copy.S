// bool mylna_guarded_copy(void* to, const void* from, size_t size)
// The fault handler sends a fault in here to mylna_guarded_copy_failed.
        .intel_syntax noprefix
        .text
        .globl mylna_guarded_copy, mylna_guarded_copy_failed
        .type mylna_guarded_copy, @function
mylna_guarded_copy:
        cmp rdx, 128
        jae 4f
1:      cmp rdx, 8
        jb 2f
        mov rax, [rsi]
        mov [rdi], rax
        add rsi, 8
        add rdi, 8
        sub rdx, 8
        jmp 1b
2:      test edx, edx
        jz 3f
        movzx eax, byte ptr [rsi]
        mov [rdi], al
        inc rsi
        inc rdi
        dec edx
        jmp 2b
4:      mov rcx, rdx
        rep movsb
3:      mov eax, 1
        ret
mylna_guarded_copy_failed:
        xor eax, eax
        ret
        .size mylna_guarded_copy, . - mylna_guarded_copy
        .section .note.GNU-stack, "", @progbits
