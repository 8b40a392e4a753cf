// Functions whose last instruction is a call, which returns into the next function.
#define FUNCTION(name) .globl name; .type name, @function; name:
#define END(name) .size name, . - name

	.text
FUNCTION(_start)
	mov $5, %ebp
	lea leaf(%rip), %rbx
1:	call direct
	call after_direct
	call indirect
	call after_indirect
	dec %ebp
	jnz 1b
	mov $60, %eax
	xor %edi, %edi
	syscall
END(_start)

FUNCTION(leaf)
	ret
END(leaf)

FUNCTION(direct)
	call leaf
END(direct)
FUNCTION(after_direct)
	ret
END(after_direct)

FUNCTION(indirect)
	call *%rbx
END(indirect)
FUNCTION(after_indirect)
	ret
END(after_indirect)
	.section .note.GNU-stack, "", @progbits
