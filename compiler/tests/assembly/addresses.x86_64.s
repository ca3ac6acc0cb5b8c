	.text

	.type	smooth, %function
	.p2align	4
smooth:
	cmpl	$1, %esi
	jle	.LB0_4
	movl	$1, %eax
	.p2align	4
.LB0_2:
	movl	(%rdi,%rax,4), %edx
	movl	4(%rdi,%rax,4), %ecx
	addl	%ecx, %edx
	movl	%edx, -4(%rdi,%rax,4)
	addl	$1, %eax
	cmpl	%esi, %eax
	jl	.LB0_2
.LB0_4:
	ret
	.size	smooth, .-smooth
	.section	.note.GNU-stack, "", %progbits
