// Loads every register from fuzzer_registers and jumps to fuzzer_entry, which jumps back to fuzzer_exit.
// Only plain moves are used, so that undefined bits travel with the values.

#define VECTOR(n) [rip + fuzzer_registers + 64 * n]
#define GPR(n) [rip + fuzzer_registers + 2048 + 8 * n]
#define MASK(n) [rip + fuzzer_registers + 2176 + 8 * n]
#define X87(n) [rip + fuzzer_registers + 2240 + 16 * n]
#define FLAGS(n) [rip + fuzzer_registers + 2368 + n]
#define MXCSR [rip + fuzzer_registers + 2376]
#define X87_CONTROL [rip + fuzzer_registers + 2384]
#define X87_STATUS [rip + fuzzer_registers + 2392]
#define EIGHT 0, 1, 2, 3, 4, 5, 6, 7
#define SIXTEEN EIGHT, 8, 9, 10, 11, 12, 13, 14, 15

.intel_syntax noprefix

.macro move loads, mnemonic, register, place:vararg
  .if \loads
    \mnemonic \register, \place
  .else
    \mnemonic \place, \register
  .endif
.endm

.macro move_vectors loads
  cmp byte ptr [rip + fuzzer_vector_size], 32
  jb 1f
  je 2f
  .irp n, SIXTEEN, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
    move \loads, vmovdqu64, zmm\n, VECTOR(\n)
  .endr
  .irp n, EIGHT
    move \loads, kmovq, k\n, MASK(\n)
  .endr
  jmp 3f
1:
  .irp n, SIXTEEN
    move \loads, movdqu, xmm\n, VECTOR(\n)
  .endr
  jmp 3f
2:
  .irp n, SIXTEEN
    move \loads, vmovdqu, ymm\n, VECTOR(\n)
  .endr
3:
.endm

.macro move_gprs loads
  .set number, 0
  .irp name, rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
    .if number != 4
      move \loads, mov, \name, GPR(number)
    .endif
    .set number, number + 1
  .endr
  move \loads, mov, rsp, GPR(4)
.endm

.text
.globl fuzzer_enter, fuzzer_exit
fuzzer_enter:
  .irp name, rbx, rbp, r12, r13, r14, r15
    push \name
  .endr
  mov [rip + saved_rsp], rsp
  ldmxcsr MXCSR
  cmp byte ptr [rip + fuzzer_unit], 1
  jb 5f
  je 4f
  .irp n, EIGHT
    movq mm\n, X87(\n)
  .endr
  jmp 5f
4:
  fninit
  fldcw X87_CONTROL
  .irp n, 6, 5, 4, 3, 2, 1, 0  // which leaves room for one push
    fld tbyte ptr X87(\n)
  .endr
5:
  move_vectors 1
  movzx eax, byte ptr FLAGS(1)
  shl eax, 4
  and eax, 0x80
  add al, 0x80  // overflows if the flag is to be set
  mov ah, FLAGS(0)
  sahf
  move_gprs 1
  // Not relative to rip, which would pass for a PLT entry, where the flags are dead.
  jmp [fuzzer_entry]

fuzzer_exit:
  move_gprs 0
  mov rsp, [rip + saved_rsp]
  lahf
  seto al
  shl al, 3
  mov FLAGS(0), ah
  mov FLAGS(1), al
  cld
  move_vectors 0
  stmxcsr MXCSR
  ldmxcsr [rip + default_mxcsr]
  cmp byte ptr [rip + fuzzer_unit], 1
  jb 5f
  je 4f
  .irp n, EIGHT
    movq X87(\n), mm\n
  .endr
  emms
  jmp 5f
4:
  fnstsw X87_STATUS
  fnstcw X87_CONTROL
  fnclex
  fldcw [rip + default_control]
  .irp n, EIGHT
    fstp tbyte ptr X87(\n)
  .endr
  fninit
5:
  cmp byte ptr [rip + fuzzer_vector_size], 32
  jb 6f
  vzeroupper
6:
  .irp name, r15, r14, r13, r12, rbp, rbx
    pop \name
  .endr
  ret

.data
saved_rsp: .quad 0
default_mxcsr: .long 0x1F80
default_control: .word 0x37F

.section .note.GNU-stack, "", @progbits
