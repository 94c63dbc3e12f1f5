; A loop with one load, which misses, and one store.

section .text

; precise_loop(rounds). The addresses of the data are not those of a line's start.
global precise_loop:function (precise_loop_end - precise_loop), precise_loop_end
global precise_load, precise_store, precise_loaded, precise_stored
precise_loop:
	clflush [rel precise_loaded]
	mfence
precise_load:
	mov rax, [rel precise_loaded]
precise_store:
	mov [rel precise_stored], rdi
	dec rdi
	jnz precise_loop
	ret
precise_loop_end:

section .bss

alignb 64
	resq 3
precise_loaded:
	resq 16
precise_stored:
	resq 1
