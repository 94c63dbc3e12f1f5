/* The time that misses take. They overlap as far as fill buffers and bandwidth allow. */
#include "tools/vpmu/core/pipeline.h"

#define PAGE_WALKERS 2

static uint64_t as_slots(const struct pipeline *pipeline, unsigned cycles)
{
	return (uint64_t)cycles * pipeline->width;
}

/* The front end runs ahead of issue, which hides a part of a miss, and fetches the next line early.
 */
static void fetch_line(struct pipeline *pipeline, uint64_t address)
{
	const struct uarch *uarch = pipeline->uarch;
	struct access access = {.kind = ACCESS_FETCH, .address = address};

	hierarchy_access(&pipeline->hierarchy, &access);
	unsigned cycles = access.translation_cycles;
	if (access.source != SOURCE_L1) {
		bool foreseen =
			address == pipeline->next_fetch && pipeline->hierarchy.package->prefetches;

		cycles += foreseen ? uarch->line_time[access.source]
				   : (unsigned)(uarch->latency[access.source] -
						uarch->latency[SOURCE_L1]);
		pipeline->next_fetch = address + LINE_SIZE;
	}
	pipeline->front_end += as_slots(pipeline, cycles);
	pipeline_delay_issue(pipeline, as_slots(pipeline, cycles));
}

__attribute__((noinline, flatten)) void pipeline_fetch(struct pipeline *pipeline, uint64_t first,
						       uint64_t last)
{
	for (uint64_t line = first >> LINE_SHIFT; line <= last >> LINE_SHIFT; line++)
		if (!shortcut_use(&pipeline->hierarchy.code, line << LINE_SHIFT,
				  line << LINE_SHIFT))
			fetch_line(pipeline, line << LINE_SHIFT);
}

static uint64_t *first_free_buffer(struct pipeline *pipeline)
{
	uint64_t *first = pipeline->fill_buffers;

	for (unsigned i = 1; i < pipeline->uarch->fill_buffers; i++)
		if (pipeline->fill_buffers[i] < *first)
			first = &pipeline->fill_buffers[i];
	return first;
}

/* Returns when the line arrives. `start` moves to when a fill buffer is free for it. */
static uint64_t fill(struct pipeline *pipeline, const struct access *access, uint64_t *start)
{
	const struct uarch *uarch = pipeline->uarch;
	unsigned lead = access->source == SOURCE_OTHER_CPU ? 0 : access->lead;
	unsigned latency = uarch->latency[access->source];
	latency -= (latency - uarch->latency[SOURCE_L1]) * lead / LEAD_MAX;
	uint64_t *buffer = first_free_buffer(pipeline);

	*start = max_u64(*start, *buffer);
	pipeline->channel = max_u64(pipeline->channel, pipeline->issued) +
			    as_slots(pipeline, uarch->line_time[access->source]);
	*buffer = max_u64(*start + as_slots(pipeline, latency), pipeline->channel);
	return *buffer;
}

/* Returns when the address is translated. A prefetcher has walked the page tables in advance. */
static uint64_t translate(struct pipeline *pipeline, const struct access *access, uint64_t asked)
{
	uint64_t time = access->foreseen ? 0 : as_slots(pipeline, access->translation_cycles);

	if (!access->walked)
		return asked + time;
	pipeline->walkers = max_u64(pipeline->walkers, pipeline->issued) + time / PAGE_WALKERS;
	return max_u64(asked + time, pipeline->walkers);
}

/* A store that is long done has left the store buffer, and no longer serves loads. */
static void forget_old_store(struct pipeline *pipeline, uint64_t address)
{
	size_t store = store_index(address);

	if (pipeline->ready[READY_STORES + store] + pipeline->window < pipeline->issued)
		pipeline->store_addresses[store] = 0;
}

__attribute__((noinline, flatten)) struct completion
pipeline_access(struct pipeline *pipeline, struct access *access, const uint8_t address[2])
{
	uint64_t hit = as_slots(pipeline, pipeline->uarch->latency[SOURCE_L1]);
	uint64_t asked = max_u64(pipeline->issued,
				 max_u64(pipeline->ready[address[0]], pipeline->ready[address[1]]));

	access->cycle = pipeline_cycles(pipeline);
	hierarchy_access(&pipeline->hierarchy, access);
	forget_old_store(pipeline, access->address);

	/* A load adds the latency of L1 to the time of its line. */
	uint64_t *line = &pipeline->ready[READY_LINES + access->place];
	uint64_t start = translate(pipeline, access, asked);
	if (access->source != SOURCE_L1)
		*line = fill(pipeline, access, &start) - hit;
	else if (access->tlb_missed)
		*line = max_u64(*line, start);

	uint64_t arrived = max_u64(*line, asked) + hit;
	access->latency = (unsigned)((arrived - asked) / pipeline->width);
	return (struct completion){start, arrived};
}
