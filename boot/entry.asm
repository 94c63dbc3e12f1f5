; Takes the boot CPU from 32-bit protected mode, and the other CPUs from real mode, into C code.
; Until paging is on, code runs at its physical address.

KERNEL_BASE	equ 0xffffffff80000000
%define PHYSICAL(label) (label - KERNEL_BASE)

%define STACK_SIZE 32768
TABLE		equ 0x003	; present, writable
HUGE_PAGE	equ 0x183	; present, writable, 2 MiB, global
CR0_PE		equ 1 << 0
CR0_RUNNING	equ 0x80050033	; PG, AM, WP, NE, ET, MP, PE; caches on
CR4_PAE		equ 1 << 5
MSR_EFER	equ 0xc0000080
EFER_RUNNING	equ 0x901	; NXE, LME, SCE
CPUID_NEEDED	equ 1 << 29 | 1 << 20	; long mode, no-execute
CODE64		equ 0x08
DATA		equ 0x10
CODE32		equ 0x18
VGA_TEXT	equ 0xb8000

extern kernel_start, kernel_start_cpu
global boot_entry:function, boot_root, boot_cpu_start, boot_cpu_start_end, boot_next_cpu

section .boot progbits alloc exec align=8

; QEMU's -kernel knows only multiboot 1.
MULTIBOOT1	equ 0x1badb002
MULTIBOOT1_WANTS equ 3		; page-aligned modules, a memory map
	dd MULTIBOOT1, MULTIBOOT1_WANTS, -(MULTIBOOT1 + MULTIBOOT1_WANTS)

MULTIBOOT2	equ 0xe85250d6
align 8
multiboot2:
	dd MULTIBOOT2, 0, .end - multiboot2, -(MULTIBOOT2 + .end - multiboot2) & 0xffffffff
	dw 6, 0			; page-aligned modules
	dd 8
	dw 4, 1			; text mode is acceptable
	dd 12, 2, 0
	dw 5, 1			; and so is any framebuffer
	dd 20, 0, 0, 0, 0
	dw 0, 0
	dd 8
.end:

bits 32
boot_entry:
	cld
	mov ebp, eax		; the loader's magic number
	mov esi, ebx		; and its information
	mov eax, 0x80000001
	cpuid
	and edx, CPUID_NEEDED
	cmp edx, CPUID_NEEDED
	jne unfit_cpu

	; The first 4 GiB appear at 0 and at the direct map, and the first 1 GiB at KERNEL_BASE.
	xor ecx, ecx
.page:	mov eax, ecx
	shl eax, 21
	or eax, HUGE_PAGE
	mov [PHYSICAL(directories) + ecx * 8], eax
	inc ecx
	cmp ecx, 4 * 512
	jb .page
%assign gib 0
%rep 4
	mov dword [PHYSICAL(low_table) + gib * 8], PHYSICAL(directories) + gib * 4096 + TABLE
%assign gib gib + 1
%endrep
	mov dword [PHYSICAL(high_table) + 510 * 8], PHYSICAL(directories) + TABLE
	mov dword [PHYSICAL(boot_root)], PHYSICAL(low_table) + TABLE
	mov dword [PHYSICAL(boot_root) + 256 * 8], PHYSICAL(low_table) + TABLE
	mov dword [PHYSICAL(boot_root) + 511 * 8], PHYSICAL(high_table) + TABLE
	lgdt [PHYSICAL(gdt_pointer)]
	jmp enter_long_mode

unfit_cpu:
	mov esi, PHYSICAL(.text)
	mov edi, VGA_TEXT
	mov ah, 0x4f		; white on red
.next:	lodsb
	stosw
	test al, al
	jnz .next
.halt:	hlt
	jmp .halt
.text:	db "bareprof needs a 64-bit CPU with no-execute (NX, XD) enabled", 0

other_cpu:
	mov eax, DATA
	mov ds, eax
	xor ebp, ebp		; no magic number
enter_long_mode:
	mov eax, CR4_PAE
	mov cr4, eax
	mov eax, PHYSICAL(boot_root)
	mov cr3, eax
	mov ecx, MSR_EFER
	rdmsr
	or eax, EFER_RUNNING
	wrmsr
	mov eax, CR0_RUNNING
	mov cr0, eax
	jmp CODE64:PHYSICAL(.low)
bits 64
.low:	mov rax, .high
	jmp rax
.high:	mov eax, DATA
	mov ss, eax
	xor eax, eax
	mov ds, eax
	mov es, eax
	mov fs, eax
	mov gs, eax
	test ebp, ebp
	jz .other
	mov rsp, boot_stack + STACK_SIZE
	mov edi, ebp
	xor ebp, ebp		; the outermost frame
	call kernel_start
.other:	mov rdi, [rel boot_next_cpu]
	mov rsp, [rel boot_next_cpu + 8]
	call kernel_start_cpu

; Copied to a page below 1 MiB, where another CPU starts in real mode.
bits 16
boot_cpu_start:
	cli
	o32 lgdt [cs:gdt_pointer - boot_cpu_start]
	mov eax, cr0
	or al, CR0_PE
	mov cr0, eax
	jmp dword CODE32:PHYSICAL(other_cpu)
gdt_pointer:
	dw gdt.end - gdt - 1
	dd PHYSICAL(gdt)
boot_cpu_start_end:

align 8
gdt:	dq 0, 0x00af9b000000ffff, 0x00cf93000000ffff, 0x00cf9b000000ffff
.end:

section .bss align=STACK_SIZE
boot_stack:	resb STACK_SIZE
boot_root:	resb 4096
low_table:	resb 4096
high_table:	resb 4096
directories:	resb 4 * 4096
boot_next_cpu:	resq 2		; its struct cpu, and the top of its stack
