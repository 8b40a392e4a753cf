// Loops whose rounds are counted in a register. The comments give the executions of each function's own
// instructions.
#define FUNCTION(name) .globl name; .type name, @function; name:
#define END(name) .size name, . - name

	.text
FUNCTION(_start)  // 6 + 2 + 2 + 2 + 3 = 15
	mov $13, %eax
	mov $11, %edi
	lea action(%rip), %rsi
	xor %edx, %edx
	mov $8, %r10d
	syscall
	mov $1, %esi
	call nested
	mov $77, %r15d
	call overrun
	lea -77(%r15), %edi  // the status shows whether the fault has left the counter in a register
	add %r14d, %edi
	mov $60, %eax
	nop
	syscall
END(_start)

FUNCTION(nested)  // 3 + 3 * 100 + 4 at the first level, and one less below
	lea buffer(%rip), %rdi
	mov $800, %ecx
	jmp 1f
1:	mov %rax, -8(%rdi, %rcx)
	sub $8, %rcx
	jnz 1b
	dec %esi
	js 2f
	call nested
2:	ret
END(nested)

FUNCTION(overrun)  // 2 + 3 * 512 + 1 before the fault, and 1 after it
	lea buffer(%rip), %rdi
	jmp 1f
1:	add $8, %rdi
	mov %rax, -8(%rdi)
	jnz 1b
resume:	ret
END(overrun)

FUNCTION(handler)  // 3
	lea resume(%rip), %rax
	mov %rax, 168(%rdx)
	ret
END(handler)

FUNCTION(restorer)  // 2
	mov $15, %eax
	syscall
END(restorer)

	.data
action:	.quad handler, 0x04000004, restorer, 0
	.bss
	.p2align 12
buffer:	.zero 4096  // the last page of the program
	.section .note.GNU-stack, "", @progbits
