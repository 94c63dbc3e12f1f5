/* Translates the sources and the mappings of data into perf's. */
#include "tools/report/format/perf_memory.h"

#include <linux/perf_event.h>

#define LEVEL(old, number) (PERF_MEM_S(LVL, old) | PERF_MEM_S(LVLNUM, number))
#define HIT(old, number)   (PERF_MEM_S(LVL, HIT) | LEVEL(old, number))

/* As Linux does for Intel's cores, this shows another core's cache as L3 with a snoop. */
static const uint64_t levels[ACCESS_SOURCES] = {
	[SOURCE_UNKNOWN] = LEVEL(NA, NA),
	[SOURCE_L1] = HIT(L1, L1),
	[SOURCE_FILL_BUFFER] = HIT(LFB, LFB),
	[SOURCE_L2] = HIT(L2, L2),
	[SOURCE_L3] = HIT(L3, L3),
	[SOURCE_PEER] = HIT(L3, L3),
	[SOURCE_DRAM] = HIT(LOC_RAM, RAM),
	[SOURCE_UNCACHED] = HIT(UNC, NA),
	[SOURCE_L1_MISS] = PERF_MEM_S(LVL, MISS) | LEVEL(L1, L1),
};

static uint64_t level_of(const struct access *access)
{
	if (access->flags & ACCESS_REMOTE)
		return PERF_MEM_S(REMOTE, REMOTE) |
		       (access->source == SOURCE_DRAM ? HIT(REM_RAM1, RAM)
						      : HIT(REM_CCE1, ANY_CACHE));
	return levels[access->source < ACCESS_SOURCES ? access->source : SOURCE_UNKNOWN];
}

uint64_t perf_data_source(const struct access *access)
{
	if (!access)
		return PERF_MEM_S(OP, NA) | levels[SOURCE_UNKNOWN] | PERF_MEM_S(SNOOP, NA) |
		       PERF_MEM_S(LOCK, NA) | PERF_MEM_S(TLB, NA);
	uint8_t flags = access->flags;

	return (flags & ACCESS_LOAD ? PERF_MEM_S(OP, LOAD) : PERF_MEM_S(OP, STORE)) |
	       level_of(access) |
	       (flags & ACCESS_MODIFIED         ? PERF_MEM_S(SNOOP, HITM)
		: access->source == SOURCE_PEER ? PERF_MEM_S(SNOOP, HIT)
						: PERF_MEM_S(SNOOP, NONE)) |
	       (flags & ACCESS_LOCKED ? PERF_MEM_S(LOCK, LOCKED) : 0) | PERF_MEM_S(TLB, L2) |
	       (flags & ACCESS_TLB_MISS ? PERF_MEM_S(TLB, MISS)
					: PERF_MEM_S(TLB, HIT) | PERF_MEM_S(TLB, L1));
}

/* The mapping reaches to the segment's end in memory, so that perf finds symbols in .bss too. */
static bool find_segment(struct image *image, const struct mapping *code, uint64_t address,
			 struct perf_data_mapping *mapping)
{
	Elf *elf = image_elf(image);
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		uint64_t start = code->bias + segment.p_vaddr;

		if (segment.p_type != PT_LOAD || address - start >= segment.p_memsz)
			continue;
		*mapping = (struct perf_data_mapping){
			start,       start + segment.p_memsz, segment.p_offset, 0, image->found,
			code->serial};
		return !(segment.p_flags & PF_X);
	}
	return false;
}

bool perf_data_mapping(struct profile *profile, uint32_t pid, uint64_t address,
		       struct perf_data_mapping *mapping)
{
	static const char *const names[MAPPING_KINDS] = {
		[MAPPING_HEAP] = "[heap]", [MAPPING_STACK] = "[stack]"};
	struct data_place place = profile_locate_data(profile, pid, address);
	const struct mapping *found = place.mapping;

	if (place.variable)
		return find_segment(profile->images[found->image], found, address, mapping);
	if (!place.data)
		return false;
	*mapping = (struct perf_data_mapping){
		.start = found->start,
		.end = found->end,
		.offset = found->start - found->bias,
		.inode = place.data->inode,
		.name = *place.data->path ? place.data->path : names[place.data->kind] ?: "//anon",
		.serial = found->serial};
	return true;
}
