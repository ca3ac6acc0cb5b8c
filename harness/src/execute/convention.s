# Stands between a program and the C library, and checks the System V x86-64 calling convention.
# The linker's --wrap sends the calls of main and printf here. Breaches go to stderr, which a USC
# program cannot write to.

	.macro complain text
	.section .rodata
1:	.ascii "convention: \text\n"
2:	.text
	movl $1, %eax			# write
	movl $2, %edi
	leaq 1b(%rip), %rsi
	movl $2b - 1b, %edx
	syscall
	.endm

# Reports a violation at a call, and preserves the argument registers that the report overwrites.
	.macro report_call_violation text
	.irp register, rax, rcx, rdx, rsi, rdi
	pushq %\register
	.endr
	complain "\text"
	.irp register, rdi, rsi, rdx, rcx, rax
	popq %\register
	.endr
	.endm

	.text
	.globl __wrap_main
__wrap_main:
	.set mark, 0x5a5a5a5a5a5a0000
	.irp register, rbx, rbp, r12, r13, r14, r15
	pushq %\register
	.set mark, mark + 1
	movabsq $mark, %\register
	.endr
	pushq %rax
	movl $0x6b6b6b6b, %eax		# so that a call which never sets al cannot pass by luck
	call __real_main@PLT
	movq %rax, (%rsp)
	.set mark, 0x5a5a5a5a5a5a0000
	.irp register, rbx, rbp, r12, r13, r14, r15
	.set mark, mark + 1
	movabsq $mark, %rax
	cmpq %rax, %\register
	je 3f
	complain "main returns with \register changed, but a callee must save and restore it"
3:
	.endr
	.irp register, rax, r15, r14, r13, r12, rbp, rbx
	popq %\register
	.endr
	ret

# Takes its own return address off the stack, so that printf finds any stack arguments in place.
	.globl __wrap_printf
__wrap_printf:
	popq return_address(%rip)
	testq $15, %rsp
	jz 3f
	report_call_violation "printf is called with rsp not a multiple of 16, but every call must align the stack"
3:	cmpb $8, %al
	jbe 3f
	report_call_violation "printf is called with al above 8, but a variadic call must set al to an upper bound, from 0 to 8, on its vector arguments"
3:	call __real_printf@PLT
	# A value kept in a caller-saved register across the call must not survive by luck.
	.irp register, rcx, rdx, rsi, rdi, r8, r9, r10, r11
	movabsq $0x6b6b6b6b6b6b6b6b, %\register
	.endr
	jmp *return_address(%rip)

	.lcomm return_address, 8
	.section .note.GNU-stack, "", @progbits
