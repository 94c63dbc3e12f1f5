/* Reads cores and packages from CPUID, and NUMA nodes from ACPI's SRAT. */
#include "arch/x86/topology.h"

#define LEAF_CACHES       0x04
#define LEAF_TOPOLOGY     0x0b
#define LEAF_TOPOLOGY_V2  0x1f
#define LEAF_EXTENDED     0x80000000U
#define LEAF_AMD_SIZES    0x80000008U
#define LEAF_AMD_TOPOLOGY 0x8000001eU
#define CPUID_1_EDX_HTT   BIT(28)
#define LEVEL_THREAD      1
#define MAX_LEVELS        8
#define SRAT_ENTRIES      48
#define SRAT_ENABLED      0x1U

enum srat_type {
	SRAT_APIC,
	SRAT_MEMORY,
	SRAT_X2APIC
};

/* A range of APIC IDs or of physical addresses. */
struct affinity {
	uint64_t start, end;
	unsigned node;
};

struct affinities {
	size_t count;
	struct affinity ranges[2 * ACPI_MAX_CPUS];
};

/* Written at boot. */
static struct topology_shifts id_shifts;
static struct affinities cpus, memory;
static uint64_t domains[MAX_NODES];
static unsigned node_count = 1;

static unsigned bits_for(uint32_t count)
{
	return count > 1 ? 32 - (unsigned)__builtin_clz(count - 1) : 0;
}

static bool decode_levels(struct cpuid (*source)(uint32_t leaf, uint32_t subleaf), uint32_t leaf,
			  struct topology_shifts *shifts)
{
	if (source(0, 0).eax < leaf || !source(leaf, 0).ebx)
		return false;
	for (uint32_t i = 0; i < MAX_LEVELS; i++) {
		struct cpuid level = source(leaf, i);
		uint8_t type = (uint8_t)(level.ecx >> 8);

		if (type)
			shifts->package = level.eax & 0x1f;
		if (type == LEVEL_THREAD)
			shifts->core = shifts->package;
	}
	return true;
}

/* Older CPUs give counts. The leaves and fields of one vendor are zero on the other. */
struct topology_shifts topology_decode(struct cpuid (*source)(uint32_t leaf, uint32_t subleaf))
{
	struct topology_shifts shifts = {0};

	if (decode_levels(source, LEAF_TOPOLOGY_V2, &shifts) ||
	    decode_levels(source, LEAF_TOPOLOGY, &shifts) || !(source(1, 0).edx & CPUID_1_EDX_HTT))
		return shifts;
	uint32_t last = source(LEAF_EXTENDED, 0).eax;
	uint32_t sizes = last >= LEAF_AMD_SIZES ? source(LEAF_AMD_SIZES, 0).ecx : 0;
	uint32_t cores =
		source(0, 0).eax >= LEAF_CACHES ? (source(LEAF_CACHES, 0).eax >> 26) + 1 : 1;

	shifts.package = (sizes >> 12 & 0xf) ?: bits_for(source(1, 0).ebx >> 16 & 0xff);
	if (last >= LEAF_AMD_TOPOLOGY)
		shifts.core = bits_for((source(LEAF_AMD_TOPOLOGY, 0).ebx >> 8 & 0xff) + 1);
	else if (!sizes)
		shifts.core = shifts.package - (unsigned)min_u64(bits_for(cores), shifts.package);
	return shifts;
}

static void add_affinity(struct affinities *list, uint64_t start, uint64_t size, uint64_t domain)
{
	unsigned node = 0;

	if (!size || list->count == COUNT_OF(list->ranges))
		return;
	if (!cpus.count && !memory.count)
		domains[0] = domain;
	while (node < node_count && node < MAX_NODES - 1 && domains[node] != domain)
		node++;
	if (node == node_count)
		domains[node_count++] = domain;
	list->ranges[list->count++] = (struct affinity){start, start + size, node};
}

/* The offsets are those of the ACPI specification. Revision 1 has domains of only 8 bits. */
static void read_entry(const struct acpi_header *srat, size_t at)
{
	uint64_t type = acpi_field(srat, at, 1), mask = srat->revision > 1 ? UINT32_MAX : UINT8_MAX;

	if (type == SRAT_APIC && acpi_field(srat, at + 4, 4) & SRAT_ENABLED)
		add_affinity(&cpus, acpi_field(srat, at + 3, 1), 1,
			     (acpi_field(srat, at + 2, 1) | acpi_field(srat, at + 9, 3) << 8) &
				     mask);
	else if (type == SRAT_X2APIC && acpi_field(srat, at + 12, 4) & SRAT_ENABLED)
		add_affinity(&cpus, acpi_field(srat, at + 8, 4), 1, acpi_field(srat, at + 4, 4));
	else if (type == SRAT_MEMORY && acpi_field(srat, at + 28, 4) & SRAT_ENABLED)
		add_affinity(&memory, acpi_field(srat, at + 8, 8), acpi_field(srat, at + 16, 8),
			     acpi_field(srat, at + 2, 4) & mask);
}

void topology_start(struct topology_shifts shifts, const struct acpi_header *srat)
{
	id_shifts = shifts;
	for (size_t at = SRAT_ENTRIES, size; (size = acpi_field(srat, at + 1, 1)); at += size)
		read_entry(srat, at);
}

/* What the table leaves out belongs to node 0. */
static unsigned find_node(const struct affinities *list, uint64_t value, uint64_t *end)
{
	*end = UINT64_MAX;
	for (const struct affinity *each = list->ranges; each < list->ranges + list->count;
	     each++) {
		if (each->start > value) {
			*end = min_u64(*end, each->start);
		} else if (value < each->end) {
			*end = min_u64(*end, each->end);
			return each->node;
		}
	}
	return 0;
}

struct topology topology_of(uint32_t apic_id)
{
	uint64_t end;

	return (struct topology){
		.core = (uint32_t)(apic_id % BIT(id_shifts.package)) >> id_shifts.core,
		.package = apic_id >> id_shifts.package,
		.node = find_node(&cpus, apic_id, &end),
	};
}

/* Lower ranks come first. */
static unsigned rank_of(const uint32_t *apic_ids, size_t count, uint32_t id, uint32_t first)
{
	unsigned thread = 0, node = topology_of(id).node;

	if (id == first)
		return 0;
	for (size_t i = 0; i < count; i++)
		thread += apic_ids[i] >> id_shifts.core == id >> id_shifts.core &&
			  (apic_ids[i] < id || apic_ids[i] == first);
	return 1 + thread * MAX_NODES + (node + MAX_NODES - topology_of(first).node) % MAX_NODES;
}

/* An insertion sort, which keeps the firmware's order among equals. */
void topology_sort(uint32_t *apic_ids, size_t count, uint32_t first)
{
	unsigned ranks[ACPI_MAX_CPUS];

	for (size_t i = 0; i < count; i++) {
		uint32_t id = apic_ids[i];
		unsigned rank = rank_of(apic_ids, count, id, first);
		size_t at = i;

		for (; at && ranks[at - 1] > rank; at--) {
			ranks[at] = ranks[at - 1];
			apic_ids[at] = apic_ids[at - 1];
		}
		ranks[at] = rank;
		apic_ids[at] = id;
	}
}

unsigned topology_node_count(void)
{
	return node_count;
}

unsigned topology_node_at(uint64_t address, uint64_t *end)
{
	return find_node(&memory, address, end);
}
