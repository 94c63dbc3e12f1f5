/* The pipeline's rare events, and its counts. */
#include "tools/vpmu/core/pipeline.h"

#include <stdlib.h>
#include <string.h>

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

void pipeline_count(struct pipeline *pipeline)
{
	uint64_t *events = pipeline->events, width = pipeline->width;
	uint64_t slots = pipeline->retired;
	uint64_t retiring = pipeline->slots;
	uint64_t bad_speculation = pipeline->bad_speculation;
	uint64_t front_end = pipeline->front_end;

	events[EVENT_CYCLES] = slots / width;
	events[EVENT_SLOTS] = slots;
	events[EVENT_RETIRING_SLOTS] = retiring;
	events[EVENT_BAD_SPECULATION_SLOTS] = bad_speculation;
	events[EVENT_ISSUED_SLOTS] = retiring + bad_speculation;
	events[EVENT_FRONT_END_SLOTS] = front_end;
	events[EVENT_FRONT_END_CYCLES] = front_end / width;
	events[EVENT_BACK_END_SLOTS] =
		pipeline->issued - pipeline->slots - bad_speculation - front_end;
	events[EVENT_BACK_END_CYCLES] = events[EVENT_BACK_END_SLOTS] / width;
}

void pipeline_drain(struct pipeline *pipeline, uint64_t time)
{
	pipeline->issued = pipeline->retired = max_u64(pipeline->retired, time);
}

void pipeline_delay_issue(struct pipeline *pipeline, uint64_t slots)
{
	pipeline->issued += slots;
	pipeline_wait(pipeline, pipeline->issued);
}

/* Until the branch is resolved, the wrong path is issued, as far as the window has room. */
__attribute__((noinline)) void pipeline_mispredict(struct pipeline *pipeline, uint64_t resolved)
{
	uint64_t wait = max_u64(pipeline->issued, resolved) - pipeline->issued;
	uint64_t penalty = pipeline->cycles[pipeline->uarch->mispredict_penalty];

	pipeline->bad_speculation += min_u64(wait, pipeline->window) + penalty;
	pipeline_delay_issue(pipeline, wait + penalty);
}

uint64_t pipeline_foresee(const struct pipeline *pipeline, const struct operation *operation,
			  const struct operation *end, unsigned slots)
{
	uint64_t ready[OPERAND_MEMORY + 1];
	uint64_t last = pipeline->retired + slots;

	/* The places in memory are not known yet, so one more operand stands for them all. */
	memcpy(ready, pipeline->ready, sizeof(ready));
	ready[OPERAND_NONE] = ready[OPERAND_MEMORY] = pipeline->issued;
	for (; operation < end; operation++) {
		uint64_t time = result_time(pipeline, operation, ready,
					    min_u64(operation->wide_input, OPERAND_MEMORY));

		ready[operation->result] = time;
		if (operation->wide_result < OPERAND_MEMORY)
			ready[operation->wide_result] = time;
		last = max_u64(last, time);
	}
	return last;
}
