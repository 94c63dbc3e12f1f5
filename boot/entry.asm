; Takes the boot CPU from 32-bit protected mode, and the other CPUs from real mode, into C code.
; Until paging is on, code runs at its physical address, and EBX holds boot_offset.

KERNEL_BASE	equ 0xffffffff80000000
%define PHYSICAL(label) (label - KERNEL_BASE)	; if the kernel lies where it was linked

%define STACK_SIZE 32768
HUGE_PAGE_SIZE	equ 1 << 21
KERNEL_PAGES	equ 16		; huge pages, enough for the image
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
global boot_entry:function, boot_jump_low:function
global boot_offset, boot_root, boot_cpu_start, boot_cpu_start_end, boot_next_cpu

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
	dw 10, 1		; the kernel may be moved: where to, how aligned, and the lower the better
	dd 24, HUGE_PAGE_SIZE, -KERNEL_PAGES * HUGE_PAGE_SIZE, HUGE_PAGE_SIZE, 1
	dw 0, 0
	dd 8
.end:

; link TABLE, INDEX, TARGET: makes an entry of a page table point to another table.
%macro link 3
	lea eax, [ebx + PHYSICAL(%3) + TABLE]
	mov [ebx + PHYSICAL(%1) + %2 * 8], eax
%endmacro

bits 32
boot_entry:
	cld
	mov ebp, eax		; the loader's magic number
	mov esi, ebx		; and its information
	mov eax, 0x80000001
	cpuid
	lea esp, [esi + 8]	; the information's second word is unused, and serves as a stack
	call .here
.here:	pop ebx
	sub ebx, PHYSICAL(.here)
	and edx, CPUID_NEEDED
	cmp edx, CPUID_NEEDED
	jne unfit_cpu

	; The first 4 GiB appear at 0 and at the direct map, and the kernel at KERNEL_BASE.
	xor ecx, ecx
.page:	mov eax, ecx
	shl eax, 21
	or eax, HUGE_PAGE
	mov [ebx + PHYSICAL(directories) + ecx * 8], eax
	cmp ecx, KERNEL_PAGES
	jae .next
	add eax, ebx
	mov [ebx + PHYSICAL(kernel_directory) + ecx * 8], eax
.next:	inc ecx
	cmp ecx, 4 * 512
	jb .page
%assign gib 0
%rep 4
	link low_table, gib, directories + gib * 4096
%assign gib gib + 1
%endrep
	link high_table, 510, kernel_directory
	link boot_root, 0, low_table
	link boot_root, 256, low_table
	link boot_root, 511, high_table
	mov [ebx + PHYSICAL(boot_offset)], ebx
	add [ebx + PHYSICAL(gdt_pointer) + 2], ebx
	add [ebx + PHYSICAL(other_cpu_pointer)], ebx
	add [ebx + PHYSICAL(long_mode_pointer)], ebx
	lgdt [ebx + PHYSICAL(gdt_pointer)]
	jmp enter_long_mode

unfit_cpu:
	lea esi, [ebx + PHYSICAL(.text)]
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
	lea eax, [ebx + PHYSICAL(boot_root)]
	mov cr3, eax
	mov ecx, MSR_EFER
	rdmsr
	or eax, EFER_RUNNING
	wrmsr
	mov eax, CR0_RUNNING
	mov cr0, eax
	jmp far [ebx + PHYSICAL(long_mode_pointer)]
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

; boot_jump_low(address): jumps to a physical address below 4 GiB, on the boot tables.
boot_jump_low:
	mov eax, [rel boot_offset]
	add eax, PHYSICAL(boot_root)
	mov cr3, rax
	jmp rdi

; Copied to a page below 1 MiB, where another CPU starts in real mode.
bits 16
boot_cpu_start:
	cli
	o32 lgdt [cs:gdt_pointer - boot_cpu_start]
	mov ebx, [cs:boot_offset - boot_cpu_start]
	mov eax, cr0
	or al, CR0_PE
	mov cr0, eax
	jmp dword far [cs:other_cpu_pointer - boot_cpu_start]
align 4
boot_offset:			; how far the boot loader has moved the kernel
	dd 0
other_cpu_pointer:
	dd PHYSICAL(other_cpu)
	dw CODE32
long_mode_pointer:
	dd PHYSICAL(enter_long_mode.low)
	dw CODE64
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
kernel_directory: resb 4096
directories:	resb 4 * 4096
boot_next_cpu:	resq 2		; its struct cpu, and the top of its stack
