********** Function: triangle
Coalescing %vreg4 into %vreg1
Coalescing %vreg5 into %vreg6
NUM_COLORS=3
Found neighbors=0 for %vreg0
Removal 0: %vreg0
Spill candidate (neighbors=3, weight=2.000): %vreg2
Removal 1: %vreg2
Found neighbors=2 for %vreg10
Removal 2: %vreg10
Found neighbors=1 for %vreg1
Removal 3: %vreg1
Found neighbors=0 for %vreg6
Removal 4: %vreg6
Assigning to physical register: %vreg6 -> rax
Assigning to physical register: %vreg1 -> rdi
Assigning to physical register: %vreg10 -> rbx
Spilling %vreg2
Assigning to physical register: %vreg0 -> rdi
NUM_COLORS=3
Found neighbors=2 for %vreg10
Removal 0: %vreg10
Found neighbors=1 for %vreg6
Removal 1: %vreg6
Found neighbors=0 for %vreg1
Removal 2: %vreg1
Found neighbors=0 for %vreg0
Removal 3: %vreg0
Assigning to physical register: %vreg0 -> rax
Assigning to physical register: %vreg1 -> rax
Assigning to physical register: %vreg6 -> rdi
Assigning to physical register: %vreg10 -> rbx
	.text

	.type	triangle, %function
	.p2align	4
triangle:
	pushq	%rbx
	subq	$16, %rsp
	movq	%rdi, %rbx
	movq	%rsi, (%rsp)
	movl	$0, %eax
	movl	$0, %edi
	.p2align	4
.LB0_1:
	cmpl	%ebx, %edi
	jge	.LB0_3
	addl	$1, %edi
	addl	%edi, %eax
	jmp	.LB0_1
.LB0_3:
	addl	(%rsp), %eax
	addq	$16, %rsp
	popq	%rbx
	ret
	.size	triangle, .-triangle
	.section	.note.GNU-stack, "", %progbits
