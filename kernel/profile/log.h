/* Writes the profile. Not for NMI. Each record is logged after all samples taken so far. */
#pragma once

#include "common/note.h"
#include "common/plan.h"
#include "kernel/core/cpu.h"

/* Opens the log with INITIALIZE and what is known of the machine. Later calls do nothing. */
void log_start(const struct plan *plan);

/* Logs where the kernel's code is. Later calls do nothing. */
void log_kernel_image(void);

/* Fills in the header of a record of `length` bytes, whose padding is zero, and logs it. */
void log_record(struct pmclog_header *header, enum pmclog_type type, size_t length);

void log_note(enum note_kind kind, const void *payload, size_t size);

/* Logs a sample that was finished outside NMI. */
void log_sample(struct sample *sample);

/* For the NMI handler alone, when its ring needs a reader: has some CPU run the worker. */
void log_wake_worker(struct cpu *cpu);

/* The worker, which an NMI wakes by an IPI. It makes room in the rings that asked this CPU. */
void log_work(void);

/* Writes the trailer, with every CPU's totals added to `trailer`, and closes the log. */
void log_finish(struct note_trailer trailer);
