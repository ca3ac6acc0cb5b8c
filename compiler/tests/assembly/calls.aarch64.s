	.text

	.type	last, %function
	.p2align	4
last:
	ldrsb	w1, [sp]
	ldr	w0, [sp, #8]
	add	w0, w1, w0
	ret
	.size	last, .-last

	.globl	main
	.type	main, %function
	.p2align	4
main:
	stp	x29, x30, [sp, #-16]!
	mov	x29, sp
	sub	sp, sp, #16
	mov	w0, #97
	str	x0, [sp]
	mov	w0, #10
	str	x0, [sp, #8]
	mov	w0, #1
	mov	w1, #2
	mov	w2, #3
	mov	w3, #4
	mov	w4, #5
	mov	w5, #6
	mov	w6, #7
	mov	w7, #8
	bl	"last"
	mov	x1, x0
	adrp	x0, .Lstr0
	add	x0, x0, :lo12:.Lstr0
	mov	w2, #11
	bl	"printf"
	mov	w0, #0
	add	sp, sp, #16
	ldp	x29, x30, [sp], #16
	ret
	.size	main, .-main

	.section	.rodata
.Lstr0:
	.asciz	"%d %d\n"
	.section	.note.GNU-stack, "", %progbits
