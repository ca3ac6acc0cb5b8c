	.text

	.p2align	4
_last:
	ldrsb	w1, [sp]
	ldr	w0, [sp, #4]
	add	w0, w1, w0
	ret

	.globl	_main
	.p2align	4
_main:
	stp	x29, x30, [sp, #-16]!
	mov	x29, sp
	sub	sp, sp, #16
	mov	w0, #97
	strb	w0, [sp]
	mov	w0, #10
	str	w0, [sp, #4]
	mov	w0, #1
	mov	w1, #2
	mov	w2, #3
	mov	w3, #4
	mov	w4, #5
	mov	w5, #6
	mov	w6, #7
	mov	w7, #8
	bl	_last
	str	x0, [sp]
	mov	w0, #11
	str	x0, [sp, #8]
	adrp	x0, Lstr0@PAGE
	add	x0, x0, Lstr0@PAGEOFF
	bl	_printf
	mov	w0, #0
	add	sp, sp, #16
	ldp	x29, x30, [sp], #16
	ret

	.section	__TEXT,__const
Lstr0:
	.asciz	"%d %d\n"
