/* The multiboot2 information that the kernel starts with. */
#pragma once

#include "boot/efi/memory.h"

struct information {
	uint32_t size, reserved;
	uint8_t tags[MAX_FREE_RANGES * 24 + 512];
} __attribute__((aligned(8)));

void information_build(struct information *information, const struct free_memory *ram,
		       struct bytes plan, const struct loader_call *call);
