/* The way from the firmware's processor state to the kernel's entry, and back. */
#pragma once

#include "arch/x86/paging.h"

#define TRAMPOLINE_TABLES 13 /* a root, and four lower tables for each of three huge pages */

/* Code that changes the CPU's mode, and page tables that map it. It must lie below 4 GiB. */
struct trampoline {
	uint8_t code[PAGE_SIZE];
	uint64_t tables[TRAMPOLINE_TABLES][PTES_PER_TABLE];
};

/* `trampoline` starts on a page. Returns the address that the kernel jumps to when it ends. */
uint64_t trampoline_prepare(struct trampoline *trampoline);

/* Starts the kernel as multiboot2 says. Returns when it has ended, with the CPU as it was. */
void processor_lend(struct trampoline *trampoline, uint32_t entry, const void *information);
