/* Gives each CPU of a KVM guest a whole core of the host, so that nothing of ours disturbs it. */
#pragma once

#include <sched.h>

#include "common/base.h"

struct pinning {
	/* An array of array.h with an entry for each of the guest's CPUs, or else empty. */
	struct pinned_core {
		size_t cpu; /* the core's hardware thread that runs the guest */
		int claim;  /* a descriptor that keeps other instances of bareprof off the core */
	} * cores;
	cpu_set_t allowed; /* this process's affinity beforehand */
};

/*
 * Claims `count` cores within this process's affinity. This process and its future children then
 * keep off them and their SMT siblings, if any CPU is left. With too few free cores, it says so
 * and claims none.
 */
struct pinning pin_claim_cores(unsigned count);

/* The same, where `core_of` tells each CPU's core, and without any change of affinity. */
struct pinning pin_choose_cores(unsigned count, const cpu_set_t *allowed,
				const int core_of[CPU_SETSIZE]);

/* Pins the thread of the guest's CPU `index`, if that has a core. */
void pin_thread(const struct pinning *pinning, size_t index, pid_t thread);

/* Gives up the cores, and restores this process's affinity. */
void pin_release(struct pinning *pinning);
