	.text

	.type	products, %function
	.p2align	4
products:
	add	w2, w0, w0, lsl #2
	mov	w3, #12
	msub	w2, w1, w3, w2
	add	w2, w2, w0, lsl #3
	mov	w3, #100
	madd	w2, w1, w3, w2
	madd	w0, w0, w1, w2
	ret
	.size	products, .-products
	.section	.note.GNU-stack, "", %progbits
