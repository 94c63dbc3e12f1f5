/* The pipeline's rare events, and its counts. */
#include "tools/vpmu/core/pipeline.h"

#include <stdlib.h>

struct pipeline *pipeline_new(struct package *package, unsigned width)
{
	struct pipeline *pipeline = core_allocate(1, sizeof(*pipeline));
	const struct uarch *uarch = package->uarch;

	pipeline->uarch = uarch;
	pipeline->width = width;
	pipeline->window = uarch->window;
	for (unsigned cycles = 0; cycles < COUNT_OF(pipeline->cycles); cycles++)
		pipeline->cycles[cycles] = (uint64_t)cycles * width;
	for (unsigned operand = 0; operand < OPERAND_MEMORY; operand++)
		pipeline->places[operand] = (uint16_t)operand;
	hierarchy_init(&pipeline->hierarchy, package, pipeline->events);
	predictor_init(&pipeline->predictor, uarch);
	return pipeline;
}

void pipeline_free(struct pipeline *pipeline)
{
	hierarchy_free(&pipeline->hierarchy);
	predictor_free(&pipeline->predictor);
	free(pipeline);
}

static void raise_to(uint64_t *count, uint64_t value)
{
	*count = max_u64(*count, value);
}

void pipeline_count(struct pipeline *pipeline)
{
	uint64_t *events = pipeline->events, width = pipeline->width;
	uint64_t slots = pipeline_time(pipeline);
	uint64_t retiring = pipeline->slots + pipeline->pending;
	uint64_t bad_speculation = pipeline->bad_speculation;
	uint64_t front_end = pipeline->front_end;

	events[EVENT_CYCLES] = slots / width;
	events[EVENT_SLOTS] = slots;
	events[EVENT_RETIRING_SLOTS] = retiring;
	events[EVENT_BAD_SPECULATION_SLOTS] = bad_speculation;
	events[EVENT_ISSUED_SLOTS] = retiring + bad_speculation;
	events[EVENT_FRONT_END_SLOTS] = front_end;
	events[EVENT_FRONT_END_CYCLES] = front_end / width;
	/* Slots up to the next branch may yet fill a wait that has been counted. */
	raise_to(&events[EVENT_BACK_END_SLOTS], slots - retiring - bad_speculation - front_end);
	events[EVENT_BACK_END_CYCLES] = events[EVENT_BACK_END_SLOTS] / width;
}

void pipeline_drain(struct pipeline *pipeline, uint64_t time)
{
	pipeline_advance(pipeline);
	pipeline->issued = pipeline->retired = max_u64(pipeline->retired, time);
}

uint64_t pipeline_starve(struct pipeline *pipeline)
{
	uint64_t time = pipeline_time(pipeline);

	if (pipeline->issued <= time)
		return 0;
	pipeline->retired = pipeline->issued - pipeline->pending;
	return pipeline->issued - time;
}

/* The part of the penalty that older operations hide is theirs. */
__attribute__((noinline)) void pipeline_mispredict(struct pipeline *pipeline, uint8_t decider)
{
	uint64_t resolved = max_u64(pipeline->issued, pipeline->ready[decider]);

	pipeline->events[EVENT_MISPREDICTS]++;
	pipeline->issued = resolved + pipeline->cycles[pipeline->uarch->mispredict_penalty];
	pipeline->bad_speculation += pipeline_starve(pipeline);
}

uint64_t pipeline_foresee(const struct pipeline *pipeline, const struct operation *operation,
			  const struct operation *end, unsigned slots)
{
	uint64_t time = pipeline->issued;

	/* An instruction's operations form a chain. Its place in memory is not known yet. */
	for (; operation < end; operation++) {
		struct operation known = *operation;

		if (known.wide_input >= OPERAND_MEMORY)
			known.wide_input = OPERAND_NONE;
		time = operation_start(pipeline, &known, time) + pipeline->cycles[known.latency];
	}
	return max_u64(max_u64(time, pipeline->completed),
		       pipeline->retired + (pipeline->pending + slots));
}
