/*
 * Goes in and out of the kernel by every way that there is, with a pattern in every register, and
 * checks that each comes back unharmed.
 */
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

/* Returns 0 if nothing has changed that the instruction may not change. */
#define CROSSING(name, instruction, check_scratch)                                             \
	uint64_t name(void *page);                                                             \
	__asm__(".text\n.type " #name ", @function\n" #name ":\n.cfi_startproc\n"              \
		".irp r, rbx, rbp, r12, r13, r14, r15\n"                                       \
		"push %\\r\n.cfi_adjust_cfa_offset 8\n.cfi_rel_offset \\r, 0\n.endr\n"         \
		".set n, 0x5151\n"                                                             \
		".irp r, rbx, rbp, rcx, rdx, rsi, r8, r9, r10, r11, r12, r13, r14, r15\n"      \
		"mov $n, %\\r\n.set n, n + 0x101\n.endr\n"                                     \
		"movq %rbx, %xmm7\nmov %rdi, -8(%rsp)\nmov $110, %eax\nstd\nstc\n" instruction \
		"\n"                                                                           \
		"setnc %al\nmovzbl %al, %eax\nxor -8(%rsp), %rdi\nor %rdi, %rax\n"             \
		"lea -8(%rsp), %rdi\nxchg %rax, %rsi\nscasb\nxchg %rax, %rsi\ncld\nsub %rsp, " \
		"%rdi\nadd $9, %rdi\nor %rdi, %rax\n"                                          \
		"movq %xmm7, %rdi\nxor %rbx, %rdi\nor %rdi, %rax\n" check_scratch              \
		".set n, 0x5151\n"                                                             \
		".irp r, rbx, rbp, rcx, rdx, rsi, r8, r9, r10, r11, r12, r13, r14, r15\n"      \
		"xor $n, %\\r\nor %\\r, %rax\n.set n, n + 0x101\n.endr\n"                      \
		".irp r, r15, r14, r13, r12, rbp, rbx\n"                                       \
		"pop %\\r\n.cfi_adjust_cfa_offset -8\n.cfi_restore \\r\n.endr\n"               \
		"ret\n.cfi_endproc\n.size " #name ", . - " #name)

CROSSING(by_system_call, "syscall", "mov $0x5353, %ecx\nmov $0x5959, %r11d\n");
CROSSING(by_page_fault, "movb $1, (%rdi)", "");
CROSSING(by_signal, "int3", "");

static volatile int signals;

static void on_signal(int number)
{
	signals++;
}

int main(int argc, char **argv)
{
	char *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
	uint64_t harm = 0;

	signal(SIGTRAP, on_signal);
	for (long i = 0; i < rounds; i++) {
		harm |= by_system_call(page) | by_page_fault(page) | by_signal(page);
		madvise(page, 4096, MADV_DONTNEED);
	}
	printf("harm %#lx, signals %d\n", harm, signals);
	return harm != 0;
}
