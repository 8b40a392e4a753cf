// Loops over fresh memory, for the simulation of write-backs, prefetching and the use of cache lines.
.macro sweep name, start, stride, count, access:vararg
	.type \name, @function
	.p2align 6
\name:	lea buffer + \start(%rip), %rsi
	mov $\count, %ecx
1:	\access
	add $\stride, %rsi
	dec %ecx
	jnz 1b
	jmp *%r15
	.size \name, . - \name
.endm
.macro run name
	lea 1f(%rip), %r15
	jmp \name
1:
.endm

	.text
	sweep up, 0, 64, 16384, add (%rsi), %rax
	sweep store, 0x100000, 64, 16384, mov %rax, (%rsi)
	sweep down, 0x2fffc0, -64, 16384, add (%rsi), %rax
	sweep sparse, 0x300000, 128, 8192, add (%rsi), %eax
	sweep dense, 0x400000, 8, 8192, add (%rsi), %rax
	sweep straddle, 0x50003c, 256, 100, add (%rsi), %rax

	.globl _start
	.type _start, @function
_start:	run up
	run store
	run down
	run sparse
	run dense
	run straddle
	mov $60, %eax
	xor %edi, %edi
	syscall
	.size _start, . - _start

	.bss
	.p2align 16
buffer:	.zero 0x600000
	.section .note.GNU-stack, "", @progbits
