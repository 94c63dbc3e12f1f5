#include "kernel/linux/files/topology.h"

#define MASK_WORD_BITS 32

enum level {
	LEVEL_CORE,
	LEVEL_PACKAGE,
	LEVEL_NODE
};

static bool shares(unsigned index, struct topology with, enum level level)
{
	const struct cpu *cpu = cpu_at(index);

	if (!cpu)
		return false;
	if (level == LEVEL_NODE)
		return cpu->topology.node == with.node;
	return cpu->topology.package == with.package &&
	       (level == LEVEL_PACKAGE || cpu->topology.core == with.core);
}

/* Such as "0-3,8". */
static void append_list(struct node *into, struct topology with, enum level level)
{
	for (unsigned first = 0, last; first < cpu_count(); first = last + 1) {
		last = first;
		if (!shares(first, with, level))
			continue;
		while (shares(last + 1, with, level))
			last++;
		APPEND(into, "%s%u", into->size ? "," : "", first);
		if (last > first)
			APPEND(into, "-%u", last);
	}
	APPEND(into, "\n");
}

/* Such as "0f,00000001", with a digit for every four CPUs. */
static void append_mask(struct node *into, struct topology with, enum level level)
{
	for (unsigned end = cpu_count(), first; end; end = first) {
		uint32_t word = 0;

		first = (unsigned)align_down(end - 1, MASK_WORD_BITS);
		for (unsigned i = first; i < end; i++)
			word |= (uint32_t)shares(i, with, level) << (i - first);
		APPEND(into, "%0*x%c", (int)(end - first + 3) / 4, word, first ? ',' : '\n');
	}
}

/* `kind` is "cpu" or "node". */
static struct node *add_file(const char *kind, unsigned number, const char *name)
{
	struct node *node = node_create(S_IFREG | READABLE);
	char path[128];

	format(path, sizeof(path), "/sys/devices/system/%s/%s%u/%s", kind, kind, number, name);
	root_add(path, node);
	return node;
}

static void add_cpu(unsigned index, struct topology own)
{
	APPEND(add_file("cpu", index, "online"), "1\n");
	APPEND(add_file("cpu", index, "topology/core_id"), "%u\n", own.core);
	APPEND(add_file("cpu", index, "topology/physical_package_id"), "%u\n", own.package);
	append_list(add_file("cpu", index, "topology/thread_siblings_list"), own, LEVEL_CORE);
	append_mask(add_file("cpu", index, "topology/thread_siblings"), own, LEVEL_CORE);
	append_list(add_file("cpu", index, "topology/core_siblings_list"), own, LEVEL_PACKAGE);
	append_mask(add_file("cpu", index, "topology/core_siblings"), own, LEVEL_PACKAGE);
}

static void add_nodes(unsigned count)
{
	struct node *online = node_create(S_IFREG | READABLE);

	APPEND(online, "0-%u\n", count - 1);
	root_add("/sys/devices/system/node/online", online);
	for (struct topology each = {0}; each.node < count; each.node++) {
		append_list(add_file("node", each.node, "cpulist"), each, LEVEL_NODE);
		append_mask(add_file("node", each.node, "cpumap"), each, LEVEL_NODE);
	}
}

void topology_files_start(void)
{
	FOR_EACH_CPU(cpu)
		add_cpu(cpu->index, cpu->topology);
	if (topology_node_count() > 1)
		add_nodes(topology_node_count());
}

void topology_append_cpuinfo(struct node *into, const struct cpu *cpu)
{
	unsigned siblings = 0, cores = 0;

	FOR_EACH_CPU(other) {
		if (shares(other->index, cpu->topology, LEVEL_PACKAGE)) {
			siblings++;
			cores += !other->is_second_thread;
		}
	}
	APPEND(into, "physical id\t: %u\nsiblings\t: %u\ncore id\t\t: %u\ncpu cores\t: %u\n",
	       cpu->topology.package, siblings, cpu->topology.core, cores);
	APPEND(into, "apicid\t\t: %u\n", cpu->apic_id);
}
