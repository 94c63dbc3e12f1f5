/*
 * An SMI handler that runs IRET ends NMI blocking, so that a second NMI can enter the first one's
 * handler. This check causes the same thing with an IRET inside the NMI handler.
 */
#include "arch/x86/tsc.h"
#include "kernel/selftest/harness.h"

#define DELIVERY_NS 1000000

static volatile int64_t calls, depth, deepest;

static void unblock_nmis(void)
{
	__asm__ volatile(
		"mov %%rsp, %%rax; push %0; push %%rax; pushfq; push %1; push $1f; iretq; 1:"
		:
		: "i"(SELECTOR_KERNEL_DATA), "i"(SELECTOR_KERNEL_CODE)
		: "rax", "memory");
}

static void raise_nmi(void)
{
	apic_send(apic_id(), APIC_NMI);
	tsc_delay(DELIVERY_NS);
}

static void on_nmi(const struct trap_frame *frame)
{
	(void)frame;
	if (++depth > deepest)
		deepest = depth;
	if (calls++ == 0) {
		unblock_nmis();
		raise_nmi();
	}
	depth--;
}

void check_nmi_nested(struct pmc *pmc)
{
	(void)pmc;
	calls = depth = deepest = 0;
	cpu_catch_nmi(on_nmi);
	raise_nmi();
	cpu_catch_nmi(NULL);
	expect("runs of the handler", 2, calls);
	expect("runs at one time", 1, deepest);
}
