/* A freestanding program. -DSTEP=NAME chooses what it does. */
#include "bareprof.h"

#define ALONE __attribute__((noipa))

static ALONE void spin(unsigned long rounds)
{
	__asm__ volatile("1: dec %0; jnz 1b" : "+r"(rounds));
}

static ALONE void masked(void)
{
	__asm__ volatile("cli");
	spin(30000000);
	__asm__ volatile("sti");
}

static ALONE void unmasked(void)
{
	spin(10000000);
	__asm__ volatile("");
}

ALONE int shares(void)
{
	unsigned long cr0;

	__asm__ volatile("mov %%cr0, %0" : "=r"(cr0));
	bareprof_write("privileged\n", cr0 >> 31 ? 11 : 0);
	masked();
	unmasked();
	return 7;
}

/* Nothing that the kernel does may touch the 128 bytes below RSP. */
ALONE int red_zone(void)
{
	unsigned long rounds = 3000000, kept;

	__asm__ volatile("movq $42, -16(%%rsp); 1: dec %0; jnz 1b; mov -16(%%rsp), %1"
			 : "+r"(rounds), "=r"(kept));
	return (int)kept;
}

ALONE int region(void)
{
	bareprof_begin("loop");
	spin(1000);
	bareprof_end(1000);
	bareprof_exit(0);
	return 1;
}

ALONE int fault(void)
{
	return *(volatile int *)0x1234;
}

/* Sends itself three NMIs through the xAPIC, which nobody asked for. */
ALONE int stray_nmis(void)
{
	for (int i = 0; i < 3; i++) {
		*(volatile unsigned *)0xffff8000fee00300 = 0x4400;
		spin(1000000);
	}
	return 0;
}

ALONE int endless(void)
{
	__asm__ volatile("cli");
	spin(0);
	return 0;
}

/*
 * Clears CR4.OSXSAVE, against the rules: the kernel then faults when it saves the vector registers.
 */
ALONE int sabotage(void)
{
	spin(1000000);
	__asm__ volatile("mov %%cr4, %%rax; btr $18, %%rax; mov %%rax, %%cr4" : : : "rax");
	bareprof_exit(0);
	return 0;
}

#ifndef STEP
#define STEP shares
#endif

int start(void)
{
	volatile int status = STEP();

	return status;
}
