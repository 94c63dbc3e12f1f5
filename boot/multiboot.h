/* The numbers of multiboot2 that the UEFI loader writes and the kernel reads. */
#pragma once

#define AVAILABLE_RAM   1 /* the type of an entry in the memory map */
#define FRAMEBUFFER_RGB 1

enum tag_type {
	TAG_END = 0,
	TAG_MODULE = 3,
	TAG_MEMORY_MAP = 6,
	TAG_FRAMEBUFFER = 8,
	TAG_EFI_SYSTEM_TABLE = 12,
	TAG_ACPI_OLD = 14,
	TAG_ACPI_NEW = 15,
};
