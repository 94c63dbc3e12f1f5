/* A small device in QEMU's system memory. Each CPU sees its own entries there. */
#include "tools/vpmu/plugin/extended_lvt.h"

#include "tools/vpmu/plugin/cpu.h"

#define FIRST_ENTRY    (APIC_BASE + 0x500)
#define ENTRY_SPACING  16
#define ENTRY_BITS     0x107ffU /* the mask, the kind of message and the vector */
#define ABOVE_THE_APIC 0x1001   /* a priority */
#define ROOM_WORDS     128      /* more than QEMU's MemoryRegion or MemoryRegionOps needs */

__attribute__((weak)) void *get_system_memory(void);
__attribute__((weak)) void memory_region_init_io(void *region, void *owner, const void *operations,
						 void *argument, const char *name, uint64_t size);
__attribute__((weak)) void memory_region_add_subregion_overlap(void *region, uint64_t offset,
							       void *subregion, int priority);

static uint64_t read_entry(void *unused, uint64_t offset, unsigned size)
{
	(void)unused;
	(void)size;
	return this_cpu ? this_cpu->pmu.precise.extended_lvts[offset / ENTRY_SPACING] : 0;
}

static void write_entry(void *unused, uint64_t offset, uint64_t value, unsigned size)
{
	(void)unused;
	(void)size;
	if (this_cpu)
		this_cpu->pmu.precise.extended_lvts[offset / ENTRY_SPACING] = value & ENTRY_BITS;
}

void extended_lvt_attach(void)
{
	/* Zeros in the other fields ask for QEMU's defaults. */
	static const struct {
		uint64_t (*read)(void *argument, uint64_t offset, unsigned size);
		void (*write)(void *argument, uint64_t offset, uint64_t value, unsigned size);
		uint64_t rest[ROOM_WORDS];
	} operations = {.read = read_entry, .write = write_entry};
	static _Alignas(16) uint64_t region[ROOM_WORDS];
	static bool attached;

	if (attached || !get_system_memory || !memory_region_init_io ||
	    !memory_region_add_subregion_overlap)
		return;
	attached = true;
	memory_region_init_io(region, NULL, &operations, NULL, "extended-lvt",
			      (uint64_t)EXTENDED_LVTS * ENTRY_SPACING);
	memory_region_add_subregion_overlap(get_system_memory(), FIRST_ENTRY, region,
					    ABOVE_THE_APIC);
}
