; The surroundings of the emulated PMU's test guest: a multiboot image in long mode with one
; address space, in which ring 3 may use the first 2 MiB and any port.
MULTIBOOT_MAGIC   equ 0x1badb002
MULTIBOOT_FLAGS   equ 1 << 16		; the header gives the load addresses
KERNEL_CODE       equ 0x08
USER_DATA         equ 0x18 | 3
USER_CODE         equ 0x20 | 3
TASK_STATE        equ 0x28
PAGE              equ 0x1000
LARGE_USER_PAGE   equ 0x87
ABSENT            equ 0x200000		; mapped by the page-fault handler
ALIAS             equ 0x400000		; a second mapping of the first 2 MiB
APIC              equ 0xfee00000
APIC_EOI          equ 0x0b0
APIC_SPURIOUS     equ 0x0f0
APIC_ICR          equ 0x300
APIC_LVT_TIMER    equ 0x320
APIC_LVTPC        equ 0x340
APIC_TIMER_COUNT  equ 0x380
DELIVER_NMI       equ 0x400
DELIVER_INIT      equ 0x4500
DELIVER_STARTUP   equ 0x600
TO_SELF           equ 1 << 18
TO_OTHERS         equ 3 << 18
VECTOR_TIMER      equ 0x40
VECTOR_LEAVE      equ 0x41
DEBUG_CONSOLE     equ 0xe9
DEBUG_EXIT        equ 0xf4

%macro write_msr 2
	mov ecx, %1
	mov eax, (%2) & 0xffffffff
	mov edx, ((%2) >> 32) & 0xffffffff
	wrmsr
%endmacro

; Leaves the whole value in RAX.
%macro read_msr 1
	mov ecx, %1
	rdmsr
	shl rdx, 32
	or rax, rdx
%endmacro

%macro write_apic 2
	mov eax, APIC
	mov dword [rax + %1], %2
%endmacro

; Prints the line "NAME VALUE", the value being RAX in decimal.
%macro print 1
	call print_line
	db %1, " ", 0
%endmacro

; Runs code in ring 3 until it says `int VECTOR_LEAVE`.
%macro run_user 1
	mov eax, %1
	call enter_user
%endmacro

%macro gate 3				; vector, handler, the ring that may call it
	mov eax, %2
	mov [idt + 16 * %1], ax
	mov dword [idt + 16 * %1 + 2], KERNEL_CODE | (0x8e | %3 << 5) << 24
	shr eax, 16
	mov [idt + 16 * %1 + 6], ax
%endmacro

	org 0x100000
	bits 32
header:	dd MULTIBOOT_MAGIC, MULTIBOOT_FLAGS, -(MULTIBOOT_MAGIC + MULTIBOOT_FLAGS)
	dd header, header, 0, bss_end, start

start:	mov dword [level4], level3 + 7
	mov dword [level3], low_pages + 7
	mov dword [level3 + 8 * 3], apic_pages + 7
	mov dword [low_pages], LARGE_USER_PAGE
	mov dword [low_pages + 8 * (ALIAS >> 21)], LARGE_USER_PAGE
	mov dword [apic_pages + 8 * (APIC >> 21 & 511)], APIC + LARGE_USER_PAGE
	mov eax, level4
	mov cr3, eax
	mov eax, 0x120			; PAE, and RDPMC in ring 3
	mov cr4, eax
	write_msr 0xc0000080, 0x100	; long mode
	mov eax, 0x80000011
	mov cr0, eax
	lgdt [gdt_pointer]
	jmp KERNEL_CODE:.long
	bits 64
.long:	mov esp, kernel_stack
	lidt [idt_pointer]
	mov eax, task
	mov [gdt + TASK_STATE + 2], ax
	shr eax, 16
	mov [gdt + TASK_STATE + 4], al
	mov eax, TASK_STATE
	ltr ax
	mov dword [task + 4], trap_stack
	mov al, 0xff			; mask both 8259s
	out 0x21, al
	out 0xa1, al
	write_apic APIC_SPURIOUS, 0x1ff
	gate VECTOR_LEAVE, leave_user, 3
	call main
	mov al, 1
	out DEBUG_EXIT, al

enter_user:
	mov [saved_stack], rsp
	push USER_DATA
	push user_stack
	push 0x3202			; interrupts on, I/O allowed
	push USER_CODE
	push rax
	iretq

leave_user:
	mov rsp, [saved_stack]
	ret

print_line:
	pop rsi
	mov rdx, rax
.name:	lodsb
	test al, al
	jz .value
	out DEBUG_CONSOLE, al
	jmp .name
.value:	push rsi
	mov rax, rdx
	call .digits
	mov al, 10
	out DEBUG_CONSOLE, al
	ret
.digits:
	xor edx, edx
	mov ecx, 10
	div rcx
	push rdx
	test rax, rax
	jz .digit
	call .digits
.digit:	pop rax
	add al, '0'
	out DEBUG_CONSOLE, al
	ret

gdt:	dq 0, 0x00209a0000000000, 0x0000920000000000, 0x0000f20000000000, 0x0020fa0000000000
	dq 0x0000890000000067, 0
gdt_pointer:
	dw $ - gdt - 1
	dq gdt
idt_pointer:
	dw PAGE - 1
	dq idt

	section .bss align=PAGE
level4:		resb PAGE
level3:		resb PAGE
low_pages:	resb PAGE
apic_pages:	resb PAGE
idt:		resb PAGE
task:		resb PAGE
		resb PAGE
user_stack:	resb PAGE
trap_stack:	resb PAGE
kernel_stack:
saved_stack:	resq 1
variables:	resb PAGE
buffer:		resb PAGE
bss_end:
	section .text
