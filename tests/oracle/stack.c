/* The true call stacks. A frame is known by the stack word that holds its return address. */
#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "tests/oracle/oracle.h"

#define SLOT_UNKNOWN 0          /* pushed by no call; learned from the first call above it */
#define SLOT_TRAP    UINT64_MAX /* no call or return goes past it */
#define MAX_PRINTED  600

struct frame {
	uint64_t slot, address;
	struct trap *trap; /* if set, `address` is to be added to the trap's */
};

struct stack {
	struct frame *frames;
	size_t depth, capacity;
	struct stack *next;
};

static struct stack live;
static struct stack *parked; /* of coroutines and threads that wait */
static struct stack *first_sample, *last_sample, **sample_end = &first_sample;
static struct stack **since_jump; /* the first sample that may hold frames already left */

static void push(uint64_t slot, uint64_t address, struct trap *trap)
{
	if (live.depth == live.capacity) {
		live.capacity = 2 * live.capacity + 16;
		live.frames = reallocarray(live.frames, live.capacity, sizeof(struct frame));
		assert(live.frames);
	}
	live.frames[live.depth++] = (struct frame){slot, address, trap};
}

/* Keeps `depth` frames. The others were left at the last jump, so samples since then lose them. */
static void abandon(size_t depth)
{
	for (struct stack *sample = since_jump && depth < live.depth ? *since_jump : NULL; sample;
	     sample = sample->next) {
		if (sample->depth < live.depth)
			continue;
		memmove(&sample->frames[depth], &sample->frames[live.depth],
			(sample->depth - live.depth) * sizeof(struct frame));
		sample->depth -= live.depth - depth;
	}
	live.depth = depth;
}

void stack_call(uint64_t slot, uint64_t return_address)
{
	size_t depth = live.depth;

	for (size_t i = depth; i && live.frames[i - 1].slot == SLOT_UNKNOWN; i--)
		live.frames[i - 1].slot = slot + 1;
	while (depth && live.frames[depth - 1].slot <= slot)
		depth--;
	abandon(depth);
	push(slot, return_address, NULL);
	if (!is_kernel(return_address))
		since_jump = NULL;
}

/* Changes places with the parked stack that waits in `slot`, or else with a new one. */
static bool switch_stacks(uint64_t slot)
{
	struct stack *other = parked;

	while (other && !(other->depth && other->frames[other->depth - 1].slot == slot))
		other = other->next;
	if (!other) {
		other = calloc(1, sizeof(*other));
		assert(other);
		other->next = parked;
		parked = other;
	}
	struct stack left = live;
	left.next = other->next;
	live = *other;
	*other = left;
	since_jump = NULL;
	return live.depth;
}

static bool was_pushed_by_no_call(const struct frame *frame)
{
	return !frame->trap && (frame->slot == SLOT_UNKNOWN || frame->slot % 2);
}

void stack_return(uint64_t slot)
{
	size_t depth = live.depth;

	if (!depth || !was_pushed_by_no_call(&live.frames[depth - 1])) {
		while (depth && live.frames[depth - 1].slot < slot)
			depth--;
		if (depth && live.frames[depth - 1].slot == slot) {
			abandon(depth);
		} else if (!switch_stacks(slot)) {
			if (!is_kernel(slot) && options.context)
				push(SLOT_UNKNOWN, options.context, NULL);
			return;
		}
	}
	if (!is_kernel(slot))
		since_jump = NULL;
	live.depth--;
}

void stack_jump(void)
{
	if (!since_jump)
		since_jump = sample_end;
}

void stack_trap(struct trap *trap, bool is_system_call)
{
	push(SLOT_TRAP, !is_system_call, trap);
}

void stack_signal(struct trap *trap)
{
	push(SLOT_UNKNOWN, 1, trap);
	push(SLOT_UNKNOWN, options.restorer, NULL);
}

struct trap *stack_resume(void)
{
	while (live.depth)
		if (live.frames[--live.depth].trap)
			return live.frames[live.depth].trap;
	return NULL;
}

void stack_clear(void)
{
	live.depth = 0;
	since_jump = NULL;
}

void stack_sample(void)
{
	struct stack *sample = calloc(1, sizeof(*sample));

	assert(sample);
	sample->depth = live.depth;
	sample->frames = calloc(live.depth + 1, sizeof(struct frame));
	assert(sample->frames);
	memcpy(sample->frames, live.frames, live.depth * sizeof(struct frame));
	*sample_end = last_sample = sample;
	sample_end = &sample->next;
}

void stack_sample_was_at(uint64_t entry, bool is_system_call)
{
	last_sample->frames[last_sample->depth - 1].address = !is_system_call;
	last_sample->frames[last_sample->depth++] = (struct frame){.address = entry};
}

void stack_print_samples(FILE *out)
{
	for (const struct stack *sample = first_sample; sample; sample = sample->next) {
		fputs("chain", out);
		for (size_t i = 0; i < min_u64(sample->depth, MAX_PRINTED); i++) {
			const struct frame *frame = &sample->frames[sample->depth - 1 - i];

			fprintf(out, " %" PRIx64,
				frame->trap ? frame->trap->address + (i ? frame->address : 0)
					    : frame->address);
		}
		fputc('\n', out);
	}
}
