/* What the boot loader hands over, and the start of the other CPUs. Boot only. */
#pragma once

#include "arch/x86/paging.h"

#define BOOT_MAX_RANGES 256

struct boot_framebuffer {
	uint64_t address; /* 0 if the screen is in VGA text mode, or absent */
	uint32_t pitch, width, height, bytes_per_pixel;
};

struct boot_information {
	struct memory_range ram[BOOT_MAX_RANGES]; /* free RAM, without the kernel and the module */
	size_t ram_count;
	struct memory_range module;
	uint64_t low_page; /* a free page below 1 MiB, or 0 */
	bool has_acpi_pointer;
	uint8_t acpi_pointer[36];
	bool has_text_screen;
	struct boot_framebuffer framebuffer;
};

/* How far above its linked physical address the boot loader has put the kernel. */
extern const uint32_t boot_offset;

/* Reads multiboot 1 or 2 information. What is absent or malformed is left zero. */
void boot_read(struct boot_information *boot, uint32_t magic, uint32_t address);

struct cpu;

/*
 * Sends a CPU to kernel_start_cpu(cpu), and waits until it sets `running`. Returns false, with the
 * CPU held in reset, if it does not.
 */
bool boot_start_cpu(const struct boot_information *boot, uint32_t apic_id, struct cpu *cpu,
		    void *stack_top, const _Atomic bool *running);
