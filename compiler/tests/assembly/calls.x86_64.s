	.text

	.type	last, %function
	.p2align	4
last:
	movsbl	24(%rsp), %edx
	movl	32(%rsp), %eax
	addl	%edx, %eax
	ret
	.size	last, .-last

	.globl	main
	.type	main, %function
	.p2align	4
main:
	subq	$40, %rsp
	movq	$7, (%rsp)
	movq	$8, 8(%rsp)
	movq	$97, 16(%rsp)
	movq	$10, 24(%rsp)
	movl	$3, %edx
	movl	$4, %ecx
	movl	$2, %esi
	movl	$1, %edi
	movl	$5, %r8d
	movl	$6, %r9d
	call	last
	movq	%rax, %rsi
	movl	$11, %edx
	leaq	.Lstr0(%rip), %rdi
	xorl	%eax, %eax
	call	printf@PLT
	movl	$0, %eax
	addq	$40, %rsp
	ret
	.size	main, .-main

	.section	.rodata
.Lstr0:
	.asciz	"%d %d\n"
	.section	.note.GNU-stack, "", %progbits
