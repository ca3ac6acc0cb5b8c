	.text

	.type	clamp, %function
	.p2align	4
clamp:
	cmpl	%esi, %edi
	movq	%rdi, %rax
	cmovg	%rsi, %rax
	ret
	.size	clamp, .-clamp

	.type	parity, %function
	.p2align	4
parity:
	pushq	%rbx
	movq	%rdi, %rbx
	testl	$1, %ebx
	jne	.LB2_2
	leaq	.Lstr0(%rip), %rdi
	xorl	%eax, %eax
	call	printf@PLT
.LB2_2:
	testl	%ebx, %ebx
	setl	%al
	movzbl	%al, %eax
	popq	%rbx
	ret
	.size	parity, .-parity

	.section	.rodata
.Lstr0:
	.asciz	"even\n"
	.section	.note.GNU-stack, "", %progbits
