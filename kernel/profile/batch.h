/*
 * Precise samples that need no NMI of their own: those of PEBS with no chain, no branches and a
 * period that follows no frequency. They wait in the CPU's buffer, and enter the ring in batches.
 */
#pragma once

#include "drivers/pmc/pebs_batch.h"
#include "kernel/core/cpu.h"

/* Before a run, while the counters are stopped: turns batches on if the session allows them. */
void batch_start(struct cpu *cpu);

/* NMI, if pebs_has_batch: moves the waiting samples to the ring, as those of the current thread. */
void batch_take(struct cpu *cpu);

/*
 * Outside NMI, on any CPU: makes `cpu` take the samples that wait there, and waits until it has.
 * This must precede a change of thread, and any record that changes what later samples mean.
 */
void batch_flush(struct cpu *cpu);
