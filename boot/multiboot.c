/* Reads the memory map, the module, ACPI's root and the screen from multiboot 1 or 2. */
#include <string.h>

#include "boot/boot.h"
#include "boot/firmware.h"
#include "boot/multiboot.h"

#define MULTIBOOT1_MAGIC 0x2badb002
#define MULTIBOOT2_MAGIC 0x36d76289
#define HAS_MODULES      BIT(3)
#define HAS_MEMORY_MAP   BIT(6)
#define LOW_MEMORY_END   (512 * KIB) /* firmware keeps data above this without always saying so */

struct map_entry {
	uint64_t start, size;
	uint32_t type;
} __attribute__((packed));

struct multiboot1 {
	uint32_t flags, unused0[4];
	uint32_t module_count, modules, unused1[4];
	uint32_t map_size, map;
};

struct tag {
	uint32_t type, size;
	union {
		struct {
			uint32_t start, end;
		} module;
		struct {
			uint32_t entry_size, version;
		} map;
		struct {
			uint64_t address;
			uint32_t pitch, width, height;
			uint8_t bits, type;
		} framebuffer;
		uint8_t acpi[36];
	};
};

extern const char kernel_image_end[];

static void add_range(struct boot_information *boot, uint64_t start, uint64_t end)
{
	start = align_up(start, PAGE_SIZE);
	end = align_down(end, PAGE_SIZE);
	if (start < end && boot->ram_count < BOOT_MAX_RANGES)
		boot->ram[boot->ram_count++] = (struct memory_range){start, end};
}

static void add_map_entry(struct boot_information *boot, const struct map_entry *entry)
{
	uint64_t start = entry->start, end = start + entry->size;
	uint64_t low = align_up(max_u64(start, 8 * PAGE_SIZE), PAGE_SIZE);

	if (entry->type != AVAILABLE_RAM)
		return;
	if (!boot->low_page && low + PAGE_SIZE <= min_u64(end, LOW_MEMORY_END))
		boot->low_page = low;
	start = max_u64(start, (uint64_t)kernel_image_end - KERNEL_BASE + boot_offset);
	add_range(boot, start, min_u64(end, boot->module.start));
	add_range(boot, max_u64(start, boot->module.end), end);
}

static void read_multiboot1(struct boot_information *boot, const struct multiboot1 *information)
{
	if (information->flags & HAS_MODULES && information->module_count) {
		const uint32_t *module = to_virtual(information->modules);

		boot->module = (struct memory_range){module[0], module[1]};
	}
	if (!(information->flags & HAS_MEMORY_MAP))
		return;
	for (uint64_t at = 0; at < information->map_size;) {
		const uint32_t *size = to_virtual(information->map + at);

		add_map_entry(boot, (const struct map_entry *)(size + 1));
		at += sizeof(*size) + *size;
	}
}

static void read_tag(struct boot_information *boot, const struct tag *tag)
{
	if (tag->type == TAG_MODULE) {
		boot->module = (struct memory_range){tag->module.start, tag->module.end};
	} else if (tag->type == TAG_ACPI_NEW ||
		   (tag->type == TAG_ACPI_OLD && !boot->has_acpi_pointer)) {
		memcpy(boot->acpi_pointer, tag->acpi,
		       min_u64(sizeof(tag->acpi), tag->size - offsetof(struct tag, acpi)));
		boot->has_acpi_pointer = true;
	} else if (tag->type == LOADER_TAG) {
		firmware_loader = to_virtual(tag->module.start);
	} else if (tag->type == TAG_EFI_SYSTEM_TABLE) {
		boot->has_text_screen = false;
	} else if (tag->type == TAG_FRAMEBUFFER && tag->framebuffer.type == FRAMEBUFFER_RGB) {
		boot->has_text_screen = false;
		boot->framebuffer = (struct boot_framebuffer){
			.address = tag->framebuffer.address,
			.pitch = tag->framebuffer.pitch,
			.width = tag->framebuffer.width,
			.height = tag->framebuffer.height,
			.bytes_per_pixel = (tag->framebuffer.bits + 7U) / 8,
		};
	}
}

/* The memory map is read last, when the module's place is known. */
static void read_multiboot2(struct boot_information *boot, const uint32_t *total_size)
{
	const char *start = (const char *)total_size;
	const struct tag *map = NULL, *tag;

	boot->has_text_screen = true;
	for (uint64_t at = 8; at + 8 <= *total_size; at += align_up(tag->size, 8)) {
		tag = (const struct tag *)(start + at);
		if (tag->type == TAG_END || tag->size < 8 || at + tag->size > *total_size)
			break;
		if (tag->type == TAG_MEMORY_MAP && tag->map.entry_size >= sizeof(struct map_entry))
			map = tag;
		read_tag(boot, tag);
	}
	for (uint64_t at = 16; map && at + sizeof(struct map_entry) <= map->size;
	     at += map->map.entry_size)
		add_map_entry(boot, (const struct map_entry *)((const char *)map + at));
}

void boot_read(struct boot_information *boot, uint32_t magic, uint32_t address)
{
	if (magic == MULTIBOOT1_MAGIC)
		read_multiboot1(boot, to_virtual(address));
	else if (magic == MULTIBOOT2_MAGIC)
		read_multiboot2(boot, to_virtual(address));
}
