; Every way into and out of the kernel. Each builds a struct trap_frame (trap.h).
;
; An NMI can strike at any instruction here. So that the stack walk can still find the interrupted
; registers, a row (entry.h) says how much of the frame is missing at each address.

FRAME_CS	equ 144
FRAME_RSP	equ 160
FRAME_SIZE	equ 176
FRAME_VECTOR	equ 120
CALLEE_SAVED	equ 48		; R15 to RBX, which C code preserves
IRET_SIZE	equ 40		; the part of a frame that the CPU pushes
IRET_CS		equ 8
IRET_RFLAGS	equ 16
IRET_RSP	equ 24
IRET_SS		equ 32
KERNEL_STACK_SIZE equ 32768
CPU_STACK_TOP	equ 8
CPU_USER_RSP	equ 16
KERNEL_CODE	equ 0x08
KERNEL_DATA	equ 0x10
USER_DATA	equ 0x2b
USER_CODE	equ 0x33
VECTORS		equ 64
VECTOR_DIVERTED	equ 64
VECTOR_SYSTEM_CALL equ 65
HAS_ERROR_CODE	equ 0x60227d00	; a bit for each exception whose frame has one
ENTRY_TRAP	equ 0
ENTRY_SYSTEM_CALL equ 1
ENTRY_USER_STACK equ 2

; From here on, the frame's lowest `missing` bytes lie below RSP.
%macro ROW 2 ; kind, missing
%assign kind %1
%assign missing %2
%assign here $ - $$
[section .entry_rows]
	dq start_exceptions + here
	dd kind, missing
__?SECT?__
%endmacro

%macro SAVE 1-*
%rep %0
	push %1
	ROW kind, missing - 8
%rotate 1
%endrep
%endmacro

%macro RESTORE 1-*
%rep %0
	pop %1
	ROW kind, missing + 8
%rotate 1
%endrep
%endmacro

%macro SKIP 1
	add rsp, %1
	ROW kind, missing + %1
%endmacro

%define SAVE_REGISTERS SAVE rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11, rbx, rbp, r12, r13, r14, r15
%define RESTORE_SCRATCH RESTORE r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax

%macro SWAPGS_IF_USER 0
	test byte [rsp + FRAME_CS], 3
	jz %%kernel
	swapgs
%%kernel:
%endmacro

%macro FUNCTION 1
global %1:function (%1.end - %1)
%1:
%endmacro

extern kernel_trap, kernel_system_call, kernel_nmi
global start_exceptions, end_exceptions, end_nmi_entry

section .entry_rows progbits alloc align=8
section .exceptions progbits alloc exec align=16
start_exceptions:

FUNCTION trap_stubs		; 16 bytes each
%assign vector 0
%rep VECTORS
%if (HAS_ERROR_CODE >> vector) & 1
	ROW ENTRY_TRAP, FRAME_VECTOR + 8
%else
	ROW ENTRY_TRAP, FRAME_VECTOR + 16
	SAVE 0
%endif
	SAVE vector
	jmp near trap_entry
	align 16, int3
%assign vector vector + 1
%endrep
.end:

FUNCTION trap_entry
	SAVE_REGISTERS
	cld
.saved:	SWAPGS_IF_USER
	mov rdi, rsp
	call kernel_trap
.end:
FUNCTION trap_exit
	SWAPGS_IF_USER
	RESTORE r15, r14, r13, r12, rbp, rbx
	RESTORE_SCRATCH
	SKIP 16
	iretq
.end:

FUNCTION system_call_entry
	ROW ENTRY_USER_STACK, FRAME_SIZE
	swapgs
	mov [gs:CPU_USER_RSP], rsp
	mov rsp, [gs:CPU_STACK_TOP]
	ROW ENTRY_SYSTEM_CALL, FRAME_SIZE
	SAVE USER_DATA, qword [gs:CPU_USER_RSP], r11, USER_CODE, rcx, rax, VECTOR_SYSTEM_CALL
	SAVE_REGISTERS
	mov rdi, rsp
	call kernel_system_call
	test al, al
	jz trap_exit
	SKIP CALLEE_SAVED
	RESTORE_SCRATCH
	mov rsp, [rsp + FRAME_RSP - FRAME_VECTOR]
	ROW ENTRY_USER_STACK, FRAME_SIZE
	swapgs
	o64 sysret
.end:

; Runs on the NMI stack and leaves GS alone. Nothing that it calls may fault.
;
; NMIs are blocked until the next IRET, and the firmware's SMI handler may run one at any time. A
; nested NMI then starts at the top of this stack again. So the handler works on a copy of the CPU's
; frame, and a nested NMI only asks it to run once more. From the top down, the stack holds:
;
;	NMI_REPEAT	not zero if an NMI has nested
;	NMI_CPU		this CPU's address
;			the frame that the CPU pushes, and one word of scratch
;			struct trap_frame, from whose end the two offsets count
NMI_CPU		equ IRET_SIZE + 8
NMI_REPEAT	equ NMI_CPU + 8

FUNCTION nmi_entry
	ROW ENTRY_TRAP, FRAME_SIZE - IRET_SIZE
	SAVE rax
	test byte [rsp + 8 + IRET_CS], 3
	jnz .copy
	mov rax, [rsp + 8 + IRET_RSP]
	xor rax, rsp
	cmp rax, KERNEL_STACK_SIZE
	mov rax, [rsp]
	jb .same_stack
.copy:
%rep IRET_SIZE / 8
	push qword [rsp + IRET_SIZE]
%endrep
.copied:
	ROW ENTRY_TRAP, FRAME_SIZE - IRET_SIZE
	SKIP -16
	SAVE_REGISTERS
	cld
	mov rdi, rsp
	mov rsi, [rsp + FRAME_SIZE + NMI_CPU]
	call kernel_nmi
	test al, al
	jnz .divert
.restore:
	SKIP CALLEE_SAVED
	RESTORE_SCRATCH
	SKIP 16
.leave:
	shr qword [rsp + IRET_SIZE + NMI_REPEAT], 1	; tests and clears it at once
	jc .copied
	iretq
.left:

.same_stack:
	ROW ENTRY_TRAP, FRAME_SIZE - IRET_SIZE - 8
	SKIP 8
	mov qword [rsp + IRET_SIZE + 8], 1		; NMI_REPEAT
	cmp qword [rsp], nmi_entry
	jb .resume
	cmp qword [rsp], .copied
	jb .overwritten
	cmp qword [rsp], .leave
	jb .resume
	cmp qword [rsp], .left
	jae .resume
	mov qword [rsp], .leave		; the first NMI must look at NMI_REPEAT again
.resume:
	iretq
.overwritten:				; before it was copied, so there is no way back
	ud2

; The program was running, so its kernel stack is empty. Move the frame there, and leave NMI
; context by an IRET into the ordinary trap path.
.divert:
	ROW ENTRY_TRAP, 0
	mov qword [rsp + FRAME_VECTOR], VECTOR_DIVERTED
	mov rax, [rsp + FRAME_SIZE + NMI_CPU]
	mov rax, [rax + CPU_STACK_TOP]
	sub rax, FRAME_SIZE
	mov rdi, rax
	mov rsi, rsp
	mov ecx, FRAME_SIZE / 8
	rep movsq
	lea rdi, [rsp + FRAME_SIZE - IRET_SIZE]
	mov qword [rdi], trap_entry.saved
	mov qword [rdi + IRET_CS], KERNEL_CODE
	mov qword [rdi + IRET_RFLAGS], 2	; interrupts are off
	mov [rdi + IRET_RSP], rax
	mov qword [rdi + IRET_SS], KERNEL_DATA
	jmp .restore
.end:
end_nmi_entry:

; A new context's first return from context_switch comes here, with its C function in RBX.
FUNCTION context_begin
	call rbx
	jmp trap_exit
.end:
end_exceptions:

; Nothing is sampled while this changes stacks.
FUNCTION context_switch
%macro EACH 2-*
%define instruction %1
%rep %0 - 1
%rotate 1
	instruction %1
%endrep
%endmacro
	EACH push, rbx, rbp, r12, r13, r14, r15
	mov [rdi], rsp
	mov rsp, rsi
	EACH pop, r15, r14, r13, r12, rbp, rbx
	ret
.end:
