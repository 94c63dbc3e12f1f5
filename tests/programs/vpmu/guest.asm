; Runs code with known answers on the skylake model and prints what the PMU saw.
; tests/system/vpmu.sh holds the answers.
%include "machine.inc"

PMC0            equ 0xc1
PERFEVTSEL0     equ 0x186
LBR_SELECT      equ 0x1c8
LBR_TOS         equ 0x1c9
DEBUGCTL        equ 0x1d9
GLOBAL_CTRL     equ 0x38f
STATUS_RESET    equ 0x390
LBR_FROM        equ 0x680
LBR_TO          equ 0x6c0

INSTRUCTIONS    equ 0xc0
BRANCHES        equ 0xc4
USER            equ 1 << 16 | 1 << 22
KERNEL          equ 1 << 17 | 1 << 22
INTERRUPT       equ 1 << 20
LBR             equ 1 << 0
BTF             equ 1 << 1
FREEZE_LBRS     equ 1 << 11
LBRS_FROZEN     equ 1 << 58
TRAP_FLAG       equ 1 << 8
SWEEP           equ 700			; longer than QEMU's longest block
OTHERS_START    equ 0x8000
OTHERS_SUM      equ 0x9000

nmi_count       equ variables
nmi_address     equ variables + 8
trap_count      equ variables + 16
debug_rearm     equ variables + 24

; Prints the instructions and branches of a routine, run in ring 3.
%macro count_user 1
	write_msr PERFEVTSEL0, INSTRUCTIONS | USER
	write_msr PERFEVTSEL0 + 1, BRANCHES | USER
	write_msr PMC0, 0
	write_msr PMC0 + 1, 0
	run_user %1
	read_msr PMC0
	print {%str(%1), ".instructions"}
	read_msr PMC0 + 1
	print {%str(%1), ".branches"}
%endmacro

%macro print_and_clear 2
	xor eax, eax
	xchg rax, [%2]
	print %1
%endmacro

main:	gate 1, on_debug, 0
	gate 2, on_nmi, 0
	gate 6, skip_two_bytes, 0
	gate 13, on_protection_fault, 0
	gate 14, on_page_fault, 0
	gate VECTOR_TIMER, on_timer, 0
	count_user counted_loop
	count_user repeats
	count_user restarts
	count_user faults_at_the_end
	count_user devices
	count_user crosses_pages
	mov qword [trap_count], 0
	count_user interrupted
	call halt
	call read_in_a_block
	call sweep
	call branch_overflow
	call masking
	call records
	call stepping
	call all_cpus
	ret

counted_loop:
	mov ecx, 100000
.again:	nop
	dec ecx
	jnz .again
	int VECTOR_LEAVE

repeats:
	mov esi, buffer
	mov edi, buffer
	mov ecx, 1000
	rep movsb
	rep movsb			; no rounds at all
	int VECTOR_LEAVE

restarts:
	nop
	mov eax, [ABSENT]		; faults in the middle of a block
	nop
	mov edi, ABSENT - 100
	mov ecx, 200
	rep stosb			; faults half-way
	int VECTOR_LEAVE

faults_at_the_end:
	nop
	ud2
	nop
	rdmsr
	int VECTOR_LEAVE

devices:
	mov eax, APIC
	mov edx, [rax + APIC_LVTPC]
	nop
	mov [rax + APIC_LVTPC], edx
	nop
	int VECTOR_LEAVE

	align PAGE
	times PAGE - 7 int3
crosses_pages:
	nop
	nop
	mov rax, strict qword 1
	int VECTOR_LEAVE

interrupted:
	write_apic APIC_LVT_TIMER, VECTOR_TIMER | 1 << 17
	write_apic APIC_TIMER_COUNT, 101
	mov ecx, 100000
.again:	loop .again
	write_apic APIC_TIMER_COUNT, 0
	int VECTOR_LEAVE

halt:	print_and_clear "interrupted.ticks", trap_count
	write_apic APIC_LVT_TIMER, VECTOR_TIMER
	write_apic APIC_TIMER_COUNT, 1000000
	write_msr PERFEVTSEL0, INSTRUCTIONS | KERNEL
	write_msr PMC0, 0
	sti
	hlt
	cli
	read_msr PMC0
	print "halt.instructions"
	ret

read_in_a_block:
	xor ecx, ecx
	rdpmc
	mov ebx, eax
	mov ecx, PMC0
	rdmsr
	sub eax, ebx
	print "read.instructions"
	mov qword [trap_count], 0
	write_msr GLOBAL_CTRL, 1 << 4
	mov ecx, 4
	rdpmc
	print_and_clear "reserved.faults", trap_count
	ret

; Counter 0 overflows after RBX events.
arm:	write_apic APIC_LVTPC, DELIVER_NMI
arm_counter:
	mov ecx, PMC0
	mov eax, ebx
	neg eax
	wrmsr
	ret

sled:	times SWEEP nop
	int VECTOR_LEAVE

sweep:	write_msr PERFEVTSEL0, INSTRUCTIONS | USER | INTERRUPT
	mov ebx, SWEEP
	xor ebp, ebp
.next:	call arm
	run_user sled
	lea eax, [sled + rbx]
	cmp rax, [nmi_address]
	jne .missed
	inc ebp
.missed:
	dec ebx
	jnz .next
	mov eax, ebp
	print "sweep.exact"
	print_and_clear "sweep.nmis", nmi_count
	ret

hops:	times 20 db 0xeb, 0		; each jumps to the next
	int VECTOR_LEAVE

branch_overflow:
	write_msr PERFEVTSEL0, BRANCHES | USER | INTERRUPT
	mov ebx, 7
	call arm
	run_user hops
	mov rax, [nmi_address]
	sub rax, hops
	print "hops.offset"
	ret

masking:
	mov qword [nmi_count], 0
	call arm_counter
	run_user hops
	print_and_clear "masked.nmis", nmi_count
	write_apic APIC_ICR, TO_SELF | DELIVER_NMI
	print_and_clear "own.nmis", nmi_count
	ret

caller:	xor eax, eax
	jnz caller			; not taken
.call:	call .callee
	int3
.callee:
	nop
	nop
	int VECTOR_LEAVE

; QEMU has translated `caller` at its first address by the time it runs at the second.
records:
	write_msr PERFEVTSEL0, INSTRUCTIONS | USER | INTERRUPT
	run_user caller
	write_msr LBR_SELECT, 1		; nothing that ends in ring 0
	write_msr DEBUGCTL, LBR | FREEZE_LBRS
	mov ebx, 4
	call arm
	run_user caller + ALIAS
	run_user hops			; frozen
	read_msr LBR_TOS
	mov ebx, eax
	print "records.count"
	add ebx, LBR_FROM
	read_msr ebx
	sub rax, caller.call
	print "records.from"
	add ebx, LBR_TO - LBR_FROM
	read_msr ebx
	sub rax, caller.callee
	print "records.to"
	write_msr STATUS_RESET, LBRS_FROZEN
	ret

stepped:
	pushfq
	or dword [rsp], TRAP_FLAG
	popfq
	xor eax, eax
	cpuid
	xor ecx, ecx
	rdpmc
	mov ecx, 5
.again:	nop
	loop .again
	pushfq
	and dword [rsp], ~TRAP_FLAG
	popfq
	int VECTOR_LEAVE

stepping:
	write_msr DEBUGCTL, 0
	run_user stepped
	print_and_clear "trap_flag.traps", trap_count
	write_msr DEBUGCTL, BTF | LBR
	run_user stepped
	print_and_clear "btf_once.traps", trap_count
	read_msr DEBUGCTL
	print "btf_once.debugctl"
	mov byte [debug_rearm], BTF | LBR
	write_msr DEBUGCTL, BTF | LBR
	run_user stepped
	print_and_clear "btf.traps", trap_count
	ret

; The others start in real mode. Each adds its count to the sum, and PAUSE makes them take turns.
	bits 16
other_cpu:
	write_msr PERFEVTSEL0, INSTRUCTIONS | KERNEL
	mov cx, 1000
.again:	pause
	loop .again
	mov ecx, PMC0
	rdmsr
	lock add [OTHERS_SUM], eax
	hlt
.end:
	bits 64

all_cpus:
	mov esi, other_cpu
	mov edi, OTHERS_START
	mov ecx, other_cpu.end - other_cpu
	rep movsb
	mov qword [OTHERS_SUM], 0
	write_apic APIC_ICR, TO_OTHERS | DELIVER_INIT
	run_user yields
	write_apic APIC_ICR, TO_OTHERS | DELIVER_STARTUP | OTHERS_START >> 12
	count_user yields
	mov rax, [OTHERS_SUM]
	print "others.instructions"
	ret

yields:	mov ecx, 5000
.again:	pause
	loop .again
	int VECTOR_LEAVE

on_debug:
	push rax
	push rcx
	push rdx
	cmp byte [debug_rearm], 0
	je .done
	write_msr DEBUGCTL, BTF | LBR
.done:	inc qword [trap_count]
	pop rdx
	pop rcx
	pop rax
	iretq

on_nmi:	push qword [rsp]
	pop qword [nmi_address]
	inc qword [nmi_count]
	iretq

on_protection_fault:
	add rsp, 8
	inc qword [trap_count]
skip_two_bytes:
	add qword [rsp], 2
	iretq

; The first fault maps the page to be read, and the second to be written.
on_page_fault:
	test byte [rsp], 2
	mov dword [low_pages + 8], ABSENT + LARGE_USER_PAGE
	jnz .done
	and byte [low_pages + 8], ~2
.done:	invlpg [ABSENT]
	add rsp, 8
	iretq

on_timer:
	push rax
	write_apic APIC_EOI, 0
	inc qword [trap_count]
	pop rax
	iretq
