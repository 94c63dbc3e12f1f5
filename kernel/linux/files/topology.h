/* Shows the program which CPUs share a core, a package or a NUMA node. */
#pragma once

#include "kernel/linux/files/generated.h"

/* Adds the files under /sys/devices/system that describe single CPUs and nodes. */
void topology_files_start(void);

/* Appends a CPU's lines of /proc/cpuinfo, from `physical id` to `apicid`. */
void topology_append_cpuinfo(struct node *into, const struct cpu *cpu);
