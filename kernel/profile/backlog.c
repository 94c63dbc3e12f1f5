/*
 * Samples wait in their CPU's ring. A record that follows waiting samples waits too, in the
 * backlog: a list of entries in the order of the log, where one entry stands for a stretch of a
 * ring.
 */
#include <string.h>

#include "common/note.h"
#include "kernel/link/link.h"
#include "kernel/mm/colour.h"
#include "kernel/mm/memory.h"
#include "kernel/profile/backlog.h"
#include "kernel/profile/meter.h"

#define MAX_HALVINGS 24
#define RAM_SHARE    16 /* postponing takes at most one part in this many of all memory */
#define MAX_SHARE    (256 * MIB)

/* The backlog gets one part in this many of the memory for postponing. The rings get the rest. */
#define BACKLOG_SHARE 8

enum entry_kind {
	ENTRY_STRETCH, /* struct stretch */
	ENTRY_RECORD,  /* struct pmclog_header, and the rest of its record */
	ENTRY_SAMPLE,  /* struct sample */
};

struct entry {
	uint32_t kind; /* enum entry_kind */
	uint32_t size; /* with the payload; a multiple of 8 */
	uint64_t payload[];
};

/* The samples of a CPU's ring that start before `end`. */
struct stretch {
	struct cpu *cpu;
	uint64_t end;
};

/* Guarded by the link. The entries lie from `first` to `end`. */
static struct {
	uint8_t *bytes;
	size_t size, first, end;
} backlog;

/* Where samples go between link_open and link_close, which lock and unlock the link. */
struct sample_sink {
	struct wire_encoder *encoder;
	struct meter *meter;
	unsigned halvings; /* one sample in 2^halvings is kept */
};

static void put_record(void *encoder, const struct pmclog_header *record)
{
	wire_put_record(encoder, record);
}

/* When the link's queue is filling, fewer samples are kept, and each of them weighs more. */
static void put_sample(void *context, struct sample *sample)
{
	const struct sample_sink *sink = context;
	struct sampler *sampler = &sink->meter->samplers[(uint8_t)sample->id];
	uint64_t period = sample->period << sink->halvings;

	if (unlikely(sink->halvings) && ++sampler->thinning % BIT(sink->halvings)) {
		sink->meter->totals.lost[LOSS_THINNED]++;
		return;
	}
	if (unlikely(period != sampler->logged_period)) {
		struct note_period note = {sample->id, sample->flags >> PMCLOG_CHAIN_CPU_SHIFT,
					   period};

		sampler->logged_period = period;
		note_write(put_record, sink->encoder, NOTE_PERIOD, sample->tsc, &note,
			   sizeof(note));
	}
	if (unlikely(sink->halvings))
		sample->dither = 0; /* it no longer predicts the time between samples */
	wire_put_sample(sink->encoder, sample);
}

static struct sample_sink sink_for(struct wire_encoder *encoder, struct cpu *cpu)
{
	return (struct sample_sink){encoder, meter_of(cpu),
				    (unsigned)min_u64(link_pressure(), MAX_HALVINGS)};
}

static void encode_stretch(struct wire_encoder *encoder, struct stretch stretch)
{
	struct sample_sink sink = sink_for(encoder, stretch.cpu);

	ring_drain(&sink.meter->ring, stretch.end, put_sample, &sink);
}

static void encode_sample(struct wire_encoder *encoder, struct sample *sample)
{
	struct sample_sink sink =
		sink_for(encoder, cpu_at(sample->flags >> PMCLOG_CHAIN_CPU_SHIFT));

	put_sample(&sink, sample);
}

/*
 * Encodes entries, oldest first, and stops before the stretch of `goal.cpu` that reaches
 * `goal.end`. If `goal.cpu` is NULL, it encodes them all.
 */
static void encode_entries(struct wire_encoder *encoder, struct stretch goal)
{
	while (backlog.first != backlog.end) {
		struct entry *entry = (struct entry *)(backlog.bytes + backlog.first);
		void *payload = entry->payload;
		const struct stretch *stretch = payload;

		if (entry->kind == ENTRY_RECORD)
			wire_put_record(encoder, payload);
		else if (entry->kind == ENTRY_SAMPLE)
			encode_sample(encoder, payload);
		else if (stretch->cpu != goal.cpu || stretch->end < goal.end)
			encode_stretch(encoder, *stretch);
		else
			return;
		backlog.first += entry->size;
	}
	backlog.first = backlog.end = 0;
}

/*
 * Adds an entry to the backlog. If there is no room, it encodes the whole backlog instead and
 * returns false, and the caller must then encode the payload itself.
 */
static bool postpone(struct wire_encoder *encoder, enum entry_kind kind, const void *payload,
		     size_t size)
{
	size_t whole = sizeof(struct entry) + align_up(size, sizeof(uint64_t));

	if (backlog.end + whole > backlog.size) {
		encode_entries(encoder, (struct stretch){0});
		return false;
	}
	struct entry *entry = (struct entry *)(backlog.bytes + backlog.end);

	*entry = (struct entry){kind, (uint32_t)whole};
	memcpy(entry->payload, payload, size);
	backlog.end += whole;
	return true;
}

void backlog_start(const struct plan *plan)
{
	uint64_t share =
		plan->flags & PLAN_POSTPONE ? min_u64(memory_total() / RAM_SHARE, MAX_SHARE) : 0;
	uint64_t ring_size = RING_MIN_SIZE;

	if (share) {
		backlog.size = share / BACKLOG_SHARE;
		backlog.bytes = boot_alloc_uncleared(backlog.size);
	}
	while (2 * ring_size * cpu_count() <= share - backlog.size)
		ring_size *= 2;
	FOR_EACH_CPU(cpu)
		ring_start(&meter_of(cpu)->ring, boot_alloc_by_colour(ring_size + SAMPLE_MAX_SIZE),
			   (uint32_t)ring_size);
}

void backlog_add_rings(struct wire_encoder *encoder)
{
	FOR_EACH_CPU(cpu) {
		struct meter *meter = meter_of(cpu);
		struct stretch stretch = {cpu, meter->ring.head};

		if (stretch.end == meter->backlog_end)
			continue;
		meter->backlog_end = stretch.end;
		if (!postpone(encoder, ENTRY_STRETCH, &stretch, sizeof(stretch)))
			encode_stretch(encoder, stretch);
	}
}

/* A record that follows no waiting sample leaves at once, so the host learns that the run began. */
void backlog_add_record(void *encoder, const struct pmclog_header *record)
{
	if (!backlog.end || !postpone(encoder, ENTRY_RECORD, record, record->length))
		wire_put_record(encoder, record);
}

void backlog_add_sample(struct wire_encoder *encoder, struct sample *sample)
{
	if (!postpone(encoder, ENTRY_SAMPLE, sample, sample_size(sample)))
		encode_sample(encoder, sample);
}

void backlog_make_room(struct wire_encoder *encoder, struct cpu *cpu)
{
	const struct ring *ring = &meter_of(cpu)->ring;
	uint64_t head = ring->head, kept = ring->watermark - RING_BATCH;
	struct stretch goal = {cpu, head - min_u64(head, kept)};

	if (goal.end <= ring->tail)
		return;
	encode_entries(encoder, goal);
	encode_stretch(encoder, goal);
}

void backlog_finish(struct wire_encoder *encoder)
{
	encode_entries(encoder, (struct stretch){0});
	backlog.size = 0;
	backlog_add_rings(encoder);
}
