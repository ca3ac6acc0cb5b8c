	.text

	.type	clamp, %function
	.p2align	4
clamp:
	cmp	w0, w1
	csel	x0, x1, x0, gt
	ret
	.size	clamp, .-clamp

	.type	parity, %function
	.p2align	4
parity:
	stp	x29, x30, [sp, #-16]!
	mov	x29, sp
	str	x19, [sp, #-16]!
	mov	x19, x0
	tst	w19, #1
	b.ne	.LB2_2
	adrp	x0, .Lstr0
	add	x0, x0, :lo12:.Lstr0
	bl	"printf"
.LB2_2:
	cmp	w19, #0
	cset	w0, lt
	ldr	x19, [sp], #16
	ldp	x29, x30, [sp], #16
	ret
	.size	parity, .-parity

	.section	.rodata
.Lstr0:
	.asciz	"even\n"
	.section	.note.GNU-stack, "", %progbits
