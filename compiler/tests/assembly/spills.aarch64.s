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
Assigning to physical register: %vreg6 -> x0
Assigning to physical register: %vreg1 -> x1
Assigning to physical register: %vreg10 -> x19
Spilling %vreg2
Assigning to physical register: %vreg0 -> x0
NUM_COLORS=3
Found neighbors=1 for %vreg14
Removal 0: %vreg14
Found neighbors=2 for %vreg1
Removal 1: %vreg1
Found neighbors=1 for %vreg10
Removal 2: %vreg10
Found neighbors=0 for %vreg6
Removal 3: %vreg6
Found neighbors=0 for %vreg0
Removal 4: %vreg0
Assigning to physical register: %vreg0 -> x0
Assigning to physical register: %vreg6 -> x1
Assigning to physical register: %vreg10 -> x0
Assigning to physical register: %vreg1 -> x19
Assigning to physical register: %vreg14 -> x0
	.text

	.type	triangle, %function
	.p2align	4
triangle:
	str	x19, [sp, #-16]!
	sub	sp, sp, #16
	str	x1, [sp]
	mov	w19, #0
	mov	w1, #0
	.p2align	4
.LB0_1:
	cmp	w1, w0
	b.ge	.LB0_3
	add	w1, w1, #1
	add	w19, w19, w1
	b	.LB0_1
.LB0_3:
	ldr	x0, [sp]
	add	w0, w19, w0
	add	sp, sp, #16
	ldr	x19, [sp], #16
	ret
	.size	triangle, .-triangle
	.section	.note.GNU-stack, "", %progbits
