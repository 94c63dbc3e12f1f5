/*
 * The guest's clocks on the modelled core. A nanosecond and a tick of the TSC are each one cycle.
 *
 * QEMU runs one CPU at a time, so each has its own time: its cycles, plus the time for which it was
 * halted. The machine's time is that of the CPU which is furthest behind. Three rules keep them
 * together:
 *
 * - No CPU runs more than one time slice ahead of the machine.
 * - No CPU runs past the next timer, which fires when the machine's time has reached it.
 * - A CPU reads the TSC only while no other is behind it. So the readings of all CPUs are in the
 *   order in which they were made, and no clock goes back across a lock or a wake-up.
 */
#pragma once

#include "tools/vpmu/plugin/qemu.h"

struct cpu;

/* Takes over the clocks, while the first CPU runs. Until then the calls below do nothing. */
void clock_attach(unsigned cpu_count);

/* Call for each instruction that is translated. `index` is its place in the block. */
void clock_instrument(struct qemu_plugin_insn *insn, const uint8_t *bytes, size_t size,
		      size_t index);

/* QEMU is about to run this CPU, or has stopped running it. */
void clock_enter(struct cpu *cpu);
void clock_leave(void);

/* Call between blocks once the running CPU's cycles have reached `clock_slice_end`. */
extern uint64_t clock_slice_end;
void clock_end_slice(void);
