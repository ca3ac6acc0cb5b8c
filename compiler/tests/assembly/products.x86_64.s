	.text

	.type	products, %function
	.p2align	4
products:
	leal	(%rdi,%rdi,4), %eax
	leal	(%rsi,%rsi,2), %ecx
	shll	$2, %ecx
	subl	%ecx, %eax
	leal	(%rax,%rdi,8), %eax
	imull	$100, %esi, %edx
	addl	%edx, %eax
	movl	%edi, %edx
	imull	%esi, %edx
	addl	%edx, %eax
	ret
	.size	products, .-products
	.section	.note.GNU-stack, "", %progbits
