// The comments give the executions of each function's own instructions.
#define FUNCTION(name) .globl name; .type name, @function; name:
#define END(name) .size name, . - name

	.text
FUNCTION(_start)  // 2 + 4 + 2 + 2 + 6 + 3 * 10 + 1 + 3 = 50
	mov $100, %edi
	call count_down
	mov $3, %edi
	call recurse
	call strings
	call keep_flags
	mov $5, %edi
	call ping
	call runs_on
	call recover
	lea leaf(%rip), %rbx
	mov $10, %ebp
	xor %edi, %edi
	call dispatch
	mov $1, %edi
	call dispatch
1:	call *%rbx
	dec %ebp
	jnz 1b
	nop
	mov $60, %eax
	xor %edi, %edi
	syscall
END(_start)

FUNCTION(count_down)  // 2 * 100 + 1
	dec %edi
	jnz count_down
	ret
END(count_down)

FUNCTION(recurse)  // 4 at the first level; 2 * 4 + 3 below
	dec %edi
	js 1f
	call recurse
1:	ret
END(recurse)

FUNCTION(strings)  // 3 + 11, 1, 3 + 5, 3 + 4, 1 = 31
	lea buffer(%rip), %rdi
	mov $10, %ecx
	mov $1, %al
	rep stosb
	rep stosb
	lea buffer+6(%rip), %rdi
	lea buffer(%rip), %rsi
	mov $20, %ecx
	repe cmpsb
	lea buffer(%rip), %rdi
	mov %rdi, %rsi
	mov $3, %ecx
	repe cmpsb
	ret
END(strings)

FUNCTION(keep_flags)  // 6, if the carry survives the counting
	stc
	call leaf
	jnc 1f
	jmp 2f
2:	jnc 1f
	ret
1:	ud2
END(keep_flags)

FUNCTION(leaf)  // 1 + 10 + 1 + 1
	ret
END(leaf)

FUNCTION(ping)  // 2 at the first level; 2 * 4 + 1 below
	dec %edi
	jnz pong
	ret
END(ping)

FUNCTION(pong)  // 1 at the first level; 3 below
	jmp ping
END(pong)

FUNCTION(runs_on)  // 1
	nop
END(runs_on)
FUNCTION(run_into)  // 1
	jmp leaf
END(run_into)

FUNCTION(dispatch)  // 2 * 2 + 1
	lea table(%rip), %rax
	jmp *(%rax, %rdi, 8)
near:	ret
END(dispatch)

FUNCTION(recover)  // 6, 2 before the fault, 1 after it = 9
	mov $13, %eax
	mov $11, %edi
	lea action(%rip), %rsi
	xor %edx, %edx
	mov $8, %r10d
	syscall
	xor %eax, %eax
	nop
	mov (%rax), %ecx
	nop
	nop
resume:	ret
END(recover)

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
table:	.quad near, leaf
action:	.quad handler, 0x04000004, restorer, 0
buffer:	.zero 32
	.section .note.GNU-stack, "", @progbits
