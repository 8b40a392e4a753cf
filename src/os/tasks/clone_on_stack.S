// long mylna_clone_on_stack(const Call* call, void (*enter)(void*), void* data)
// Makes a clone or clone3 that names a stack. The child calls `enter` there, which does not return.
        .intel_syntax noprefix
        .text
        .globl mylna_clone_on_stack
        .type mylna_clone_on_stack, @function
mylna_clone_on_stack:
        push rbx
        push r12
        mov rbx, rsi
        mov r12, rdx
        mov rax, [rdi]
        mov rsi, [rdi + 16]
        mov rdx, [rdi + 24]
        mov r10, [rdi + 32]
        mov r8, [rdi + 40]
        mov rdi, [rdi + 8]
        syscall
        test rax, rax
        jz 1f
        pop r12
        pop rbx
        ret
1:      and rsp, -16
        xor ebp, ebp
        mov rdi, r12
        call rbx
        ud2
        .size mylna_clone_on_stack, . - mylna_clone_on_stack
        .section .note.GNU-stack, "", @progbits
