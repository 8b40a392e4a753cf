// long mylna_interruptible_syscall(const bool* signal_pending, const Call* call)
// A signal that arrives from the check up to the syscall instruction, where the kernel also puts a
// call that it restarts, sends the thread to mylna_syscall_interrupted. So none is slept through.
        .intel_syntax noprefix
        .text
        .globl mylna_interruptible_syscall, mylna_syscall_done, mylna_syscall_interrupted
        .type mylna_interruptible_syscall, @function
mylna_interruptible_syscall:
        mov r11, rdi
        mov rax, [rsi]
        mov rdi, [rsi + 8]
        mov rdx, [rsi + 24]
        mov r10, [rsi + 32]
        mov r8, [rsi + 40]
        mov r9, [rsi + 48]
        mov rsi, [rsi + 16]
        cmp byte ptr [r11], 0
        jne mylna_syscall_interrupted
        syscall
mylna_syscall_done:
        ret
mylna_syscall_interrupted:
        mov rax, -513  // kRestart
        ret
        .size mylna_interruptible_syscall, . - mylna_interruptible_syscall

        .globl mylna_signal_restorer
mylna_signal_restorer:
        mov rax, 15  // rt_sigreturn
        syscall
        .section .note.GNU-stack, "", @progbits
