/*
 * Decides when samples and records are encoded, and keeps them in order until then. With
 * PLAN_POSTPONE they wait in memory while there is room, so that the program loses no time to the
 * encoder. A function that takes the encoder is for use between link_open and link_close.
 */
#pragma once

#include "common/plan.h"
#include "common/wire/wire.h"
#include "kernel/core/cpu.h"

/* Boot only, once all CPUs have started: gives each CPU its ring. */
void backlog_start(const struct plan *plan);

/* Puts every sample that the rings hold now ahead of whatever is added next. */
void backlog_add_rings(struct wire_encoder *encoder);

/* These copy their argument if it must wait. The first is a record_sink. */
void backlog_add_record(void *encoder, const struct pmclog_header *record);
void backlog_add_sample(struct wire_encoder *encoder, struct sample *sample);

/* Encodes the oldest samples of a CPU, until its ring is a batch below the watermark. */
void backlog_make_room(struct wire_encoder *encoder, struct cpu *cpu);

/* Encodes all that waits, in the rings too. Nothing waits after this. */
void backlog_finish(struct wire_encoder *encoder);
