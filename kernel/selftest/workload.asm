; Code whose instructions and branches are known one by one.

RFLAGS_TF equ 1 << 8

; NAME(rounds), with ten instructions a round. NAME_end follows it.
%macro ten_a_round 1
global %1:function (%1_end - %1), %1_end
align 64
%1:
	times 8 nop
	dec rdi
	jnz %1
%ifidn %1, user_code
	syscall
%else
	ret
%endif
%1_end:
%endmacro

section .text

ten_a_round plain_loop
ten_a_round other_loop

; Copied to a page of ring 3.
global user_rdpmc_code, user_copy_end
ten_a_round user_code
user_rdpmc_code:
	rdpmc
	syscall
user_copy_end:

; A hypervisor has to emulate CPUID, and to count it itself.
global cpuid_loop:function (cpuid_loop.end - cpuid_loop)
cpuid_loop:
	push rbx
.round:
	xor eax, eax
	cpuid
	dec rdi
	jnz .round
	pop rbx
	ret
.end:

global missing_loop:function (missing_loop.end - missing_loop)
missing_loop:
	clflush [rel evicted]
	mfence
	mov rax, [rel evicted]
	dec rdi
	jnz missing_loop
	ret
.end:

; One branch of each round follows the top bit of a random number, so half of them are mispredicted.
; The sequence goes on from call to call, or a large predictor could learn it.
global guessing_loop:function (guessing_loop.end - guessing_loop)
guessing_loop:
	mov rax, [rel random]
	mov rdx, 6364136223846793005
.round:
	imul rax, rdx
	inc rax
	test rax, rax
	js .next
	nop
.next:
	dec rdi
	jnz .round
	mov [rel random], rax
	ret
.end:

; Takes the branches of known_branches, and no others. The NOPs keep a branch from fusing with the
; instruction before it, and keep each target apart from the next instruction.
%macro take_known_branches 1
	lea r8, [rel %1_after_indirect_jump]
	lea r9, [rel %1_function]
	xor r10d, r10d
	nop
	jnz %1_jump
%1_conditional:
	jz %1_after_conditional
	nop
%1_after_conditional:
	nop
%1_jump:
	jmp %1_after_jump
	nop
%1_after_jump:
	nop
%1_indirect_jump:
	jmp r8
	nop
%1_after_indirect_jump:
	nop
%1_call:
	call %1_function
%1_after_call:
	nop
%1_indirect_call:
	call r9
%1_after_indirect_call:
	nop
%endmacro

%macro called_function 1
%1_function:
	nop
%1_return:
	ret
%endmacro

%macro list_known_branches 1
global %1_branches
%1_branches:
	dq %1_conditional, %1_after_conditional
	dq %1_jump, %1_after_jump
	dq %1_indirect_jump, %1_after_indirect_jump
	dq %1_call, %1_function
	dq %1_return, %1_after_call
	dq %1_indirect_call, %1_function
	dq %1_return, %1_after_indirect_call
%endmacro

%macro write_msr 2
	mov ecx, %1
	mov rax, %2
	mov rdx, %2
	shr rdx, 32
	wrmsr
%endmacro

; record_known_branches(msr, on, off)
global record_known_branches:function (record_known_branches_end - record_known_branches)
record_known_branches:
	mov r11, rdx
	write_msr edi, rsi
	take_known_branches recorded
	write_msr edi, r11
	ret
	called_function recorded
record_known_branches_end:

; step_known_branches(), with the trap flag set
global step_known_branches:function (step_known_branches_end - step_known_branches)
step_known_branches:
	pushfq
	or qword [rsp], RFLAGS_TF
	popfq
	take_known_branches stepped
	pushfq
	and qword [rsp], ~RFLAGS_TF
	popfq
	ret
	called_function stepped
step_known_branches_end:

section .rodata
align 8
list_known_branches recorded
list_known_branches stepped

section .bss
alignb 64
evicted:
	resb 64
random:
	resq 1
