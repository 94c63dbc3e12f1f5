/* Which CPUs share a core, a package or a NUMA node, and which memory belongs to each node. */
#pragma once

#include "arch/x86/acpi.h"
#include "arch/x86/instructions.h"

#define MAX_NODES 32 /* further proximity domains share the last node */

/* An APIC ID, shifted right by these, names the CPU's core and its package. */
struct topology_shifts {
	unsigned core, package;
};

struct topology {
	uint32_t core; /* within the package */
	uint32_t package, node;
};

struct topology_shifts topology_decode(struct cpuid (*source)(uint32_t leaf, uint32_t subleaf));

/* Boot only. `srat` may be NULL. Nodes are numbered from 0, in the order of the table. */
void topology_start(struct topology_shifts shifts, const struct acpi_header *srat);

struct topology topology_of(uint32_t apic_id);

/*
 * Sorts APIC IDs into the order in which threads should get their CPUs: one thread of each core
 * before any second thread, and within that the node of `first` before the others.
 */
void topology_sort(uint32_t *apic_ids, size_t count, uint32_t first);

unsigned topology_node_count(void);

/* The node of a physical address. All memory from there up to `*end` has the same node. */
unsigned topology_node_at(uint64_t address, uint64_t *end);
