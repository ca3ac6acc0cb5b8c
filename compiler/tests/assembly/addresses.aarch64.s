	.text

	.type	smooth, %function
	.p2align	4
smooth:
	cmp	w1, #1
	b.le	.LB0_4
	mov	w2, #1
	.p2align	4
.LB0_2:
	ldr	w3, [x0, x2, lsl #2]
	add	x17, x0, x2, lsl #2
	ldr	w4, [x17, #4]
	add	w3, w3, w4
	add	x17, x0, x2, lsl #2
	str	w3, [x17, #-4]
	add	w2, w2, #1
	cmp	w2, w1
	b.lt	.LB0_2
.LB0_4:
	ret
	.size	smooth, .-smooth
	.section	.note.GNU-stack, "", %progbits
