; Takes the CPU from the firmware's 64-bit mode to the 32-bit mode that multiboot2 asks for, and back.
default rel

MULTIBOOT2_MAGIC equ 0x36d76289
CR0_WP		equ 16		; bit numbers
CR0_PG		equ 31
EFER_LME	equ 8
CR4_PAE		equ 1 << 5
CR4_LA57	equ 1 << 12
MSR_EFER	equ 0xc0000080
IDLE_TSS	equ 0x89	; byte 5 of a descriptor
BUSY_TSS	equ 0x8b
CODE64		equ 0x08
DATA		equ 0x10
CODE32		equ 0x18
STACK_TOP	equ 4096	; the end of the trampoline's page

; A label in the trampoline's copy, whose address is in RDI or EDI.
%define AT(base, label) [base + label - trampoline_start]

global switch_to_kernel, switch_to_kernel_end, ignore_interrupt, take_interrupts
global trampoline_start, trampoline_return, trampoline_end

%macro save 1-*
%rep %0
	mov rax, %1
	push rax
%rotate 1
%endrep
%endmacro

%macro restore 1-*
%rep %0
	pop rax
	mov %1, rax
%rotate 1
%endrep
%endmacro

section .text

; switch_to_kernel(trampoline, root, entry, information), with interrupts off.
switch_to_kernel:
	pushfq
	save rbx, rbp, r12, r13, r14, r15, cr0, dr7, ds, es, fs, gs, ss
	str eax
	save rax, cs
	sub rsp, 32
	sgdt [rsp]
	sidt [rsp + 16]
	save cr4
	mov AT(rdi, firmware_rsp), rsp
	mov rbx, cr3
	mov AT(rdi, firmware_cr3), rbx
	and eax, CR4_PAE | CR4_LA57
	mov AT(rdi, paging_mode), eax
	mov AT(rdi, root), esi
	lea rbx, [.back]
	mov AT(rdi, way_back), rbx
	mov ebx, ecx
	mov ebp, edx
	mov cr4, rax		; without PCIDs, which keep paging on, and without global pages
	mov cr3, rsi
	jmp rdi

.back:	mov rsp, AT(rdi, firmware_rsp)
	mov rax, AT(rdi, firmware_cr3)
	mov cr3, rax
	restore cr4
	lgdt [rsp]
	lidt [rsp + 16]
	mov rdx, [rsp + 2]	; the GDT's address
	add rsp, 32
	lea rax, [.own_segment]
	push rax
	retfq			; with the CS that was saved
.own_segment:
	; Firmware has a TSS only to guard its stacks. If it has none, the kernel's selector stays in TR.
	pop rcx
	lar eax, ecx
	jnz .segments
	cmp ah, BUSY_TSS
	jne .segments
	mov rax, cr0
	btr rax, CR0_WP		; the GDT may be read-only
	mov cr0, rax
	mov byte [rdx + rcx + 5], IDLE_TSS
	ltr cx
.segments:
	restore ss, gs, fs, es, ds, dr7, cr0, r15, r14, r13, r12, rbp, rbx
	popfq
switch_to_kernel_end:
	ret

; take_interrupts(table): lets pending interrupts in for a moment, through an IDT of 256 gates.
take_interrupts:
	sub rsp, 32
	sidt [rsp]
	mov word [rsp + 16], 256 * 16 - 1
	mov [rsp + 18], rdi
	lidt [rsp + 16]
	sti
	pause
	nop
	cli
	lidt [rsp]
	add rsp, 32
	ret

ignore_interrupt:
	iretq

; The rest runs only as a copy, in a page below 4 GiB that is mapped at its own address.
align 16
trampoline_start:
	lea esi, [enter_kernel]
	jmp leave_long_mode

trampoline_return:
	mov eax, CR4_PAE
	mov cr4, rax
	lea edi, [trampoline_start]
	lea esi, [enter_loader]

; Goes on at ESI, in 32-bit mode with paging off.
leave_long_mode:
	lea esp, [rdi + STACK_TOP]
	lea rax, [gdt]
	push rax
	push word gdt.end - gdt - 1
	lgdt [rsp]
	push CODE32
	lea rax, [.compatible]
	push rax
	retfq
bits 32
.compatible:
	mov eax, DATA
	mov ds, eax
	mov es, eax
	mov fs, eax
	mov gs, eax
	mov ss, eax
	mov eax, cr0
	btr eax, CR0_PG
	mov cr0, eax
	jmp esi

enter_kernel:
	mov ecx, MSR_EFER
	rdmsr
	btr eax, EFER_LME
	wrmsr
	mov eax, MULTIBOOT2_MAGIC
	jmp ebp

enter_loader:
	mov eax, AT(edi, paging_mode)
	mov cr4, eax
	mov eax, AT(edi, root)
	mov cr3, eax
	mov eax, cr0
	bts eax, CR0_PG
	mov cr0, eax
	push CODE64
	lea eax, AT(edi, .long)
	push eax
	retf
bits 64
.long:	mov edi, edi		; the upper half is undefined after 32-bit mode
	jmp [way_back]

align 8
gdt:	dq 0, 0x00af9b000000ffff, 0x00cf93000000ffff, 0x00cf9b000000ffff
.end:
way_back:	dq 0
firmware_rsp:	dq 0
firmware_cr3:	dq 0
root:		dd 0
paging_mode:	dd 0		; CR4's bits for four or five levels
trampoline_end:

section .note.GNU-stack noalloc noexec nowrite progbits
