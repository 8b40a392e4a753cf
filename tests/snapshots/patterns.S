// The guest code whose translation is pinned in expected/. Each pattern_ label starts a block.
        .intel_syntax noprefix
        .text
        .globl _start
_start: lea rdi, [rip + data]
        mov ecx, 2
        call pattern_load_and_store
        call pattern_checked_once
        call pattern_live_flags
        call pattern_loop
        call pattern_frame
        call pattern_call
        call pattern_names_borrowed_register
        mov ecx, 16
        call pattern_sweep
        call pattern_indirect_call
        call pattern_switch
        call pattern_vector_copy
        mov eax, 231
        xor edi, edi
        syscall

pattern_load_and_store:
        mov rax, [rdi]
        mov [rdi + 8], eax
        ret

pattern_checked_once:
        mov rax, [rdi]
        add rax, 1
        mov [rdi], rax
        ret

pattern_live_flags:
        cmp ecx, 5
        mov rax, [rdi]
        sete al
        xor eax, eax
        ret

pattern_loop:
        add rax, [rdi + rcx * 8]
        sub ecx, 1
        jnz pattern_loop
        ret

pattern_frame:
        push rbx
        sub rsp, 16
        mov [rsp + 8], rax
        add rsp, 16
        pop rbx
        ret

pattern_call:
        call leaf
        ret

pattern_names_borrowed_register:
        mov r11, [rdi]
        ret

pattern_sweep:
        mov [rdi + rcx], rax
        sub rcx, 8
        jnz pattern_sweep
        ret

pattern_indirect_call:
        lea rax, [rip + leaf]
        call rax
leaf:   ret

pattern_switch:
        lea rax, [rip + leaf]
        jmp rax

pattern_vector_copy:
        movups xmm0, [rdi]
        movups [rdi + 16], xmm0
        ret

        .data
data:   .zero 64
        .section .note.GNU-stack, "", @progbits
