/* Orders frames by group, and decides when to stop waiting for the missing ones. */
#include "tools/serial-decode/assembler.h"

#include <stdlib.h>

#include "tools/lib/host.h"

#define MAX_HELD_GROUPS 2048 /* over 100 MB of the stream */
#define MAX_COPIES      4    /* how many repeats of the stream to await to fill a hole */
#define LAST_PARITY     (GROUP_PARITY / FRAME_MAX_DATA)

void assembler_start(struct assembler *assembler, struct decoder *decoder)
{
	*assembler = (struct assembler){.decoder = decoder};
	TAILQ_INIT(&assembler->groups);
}

static struct group *group_numbered(struct assembler *assembler, uint32_t number)
{
	struct group *before, *group;

	if (assembler->recent && assembler->recent->number == number)
		return assembler->recent;
	TAILQ_FOREACH_REVERSE(before, &assembler->groups, group_list, link)
		if (before->number <= number)
			break;
	if (before && before->number == number)
		return before;
	group = allocate(1, sizeof(*group));
	group->number = number;
	if (before)
		TAILQ_INSERT_AFTER(&assembler->groups, before, group, link);
	else
		TAILQ_INSERT_HEAD(&assembler->groups, group, link);
	assembler->held++;
	return group;
}

static void leave_group(struct assembler *assembler, struct group *group)
{
	assembler->exhausted |= group->final;
	assembler->number = group->number + 1;
	assembler->position = 0;
	assembler->recent = NULL;
	assembler->held--;
	TAILQ_REMOVE(&assembler->groups, group, link);
	free(group);
}

/* Passes on the first group's bytes up to its next hole. Returns whether it has no more. */
static bool pass_on(struct assembler *assembler, const struct group *group)
{
	uint32_t start = assembler->position;

	if (assembler->seeking)
		start = group_find(group, start, BYTE_STARTS_PACKET);
	uint32_t end = group_find(group, start, BYTE_MISSING);

	if (start >= end)
		return !assembler->seeking && group->length && end == group->length;
	if (assembler->seeking)
		decoder_gap(assembler->decoder);
	assembler->seeking = false;
	assembler->position = end;
	decoder_feed(assembler->decoder, &group->bytes[start], end - start);
	return end == group->length;
}

/* Stops waiting for the first group, and passes on the bytes between its holes. */
static void abandon_group(struct assembler *assembler, struct group *group)
{
	group_repair(group);
	if (group->number != assembler->number) {
		assembler->position = 0;
		assembler->seeking = true;
	}
	while (!pass_on(assembler, group) && !assembler->seeking)
		assembler->seeking = true;
}

/* Passes on what is ready. Groups numbered below `hopeless` will get no more frames. */
static void advance(struct assembler *assembler, uint32_t hopeless)
{
	for (struct group *group = TAILQ_FIRST(&assembler->groups), *next; group; group = next) {
		if (group->number < hopeless || assembler->held > MAX_HELD_GROUPS)
			abandon_group(assembler, group);
		else if (group->number != assembler->number || assembler->seeking ||
			 !pass_on(assembler, group))
			return;
		next = TAILQ_NEXT(group, link);
		leave_group(assembler, group);
	}
}

void assembler_put(struct assembler *assembler, const struct frame_header *header,
		   const uint8_t *data)
{
	bool parity = header->flags & FRAME_PARITY;
	uint64_t sequence = (uint64_t)header->group << 32 |
			    (parity ? (uint64_t)GROUP_MAX_DATA + header->first : header->position);
	uint32_t hopeless = header->group + (parity && header->first == LAST_PARITY);

	assembler->copies += assembler->end_seen && sequence < assembler->last_sequence;
	assembler->last_sequence = sequence;
	if (header->flags & FRAME_FINAL) {
		assembler->end_seen = true;
		assembler->tail_seen |= header->first == LAST_PARITY;
	}
	if (header->group < assembler->number)
		return;
	assembler->recent = group_numbered(assembler, header->group);
	group_store(assembler->recent, header, data);
	if (parity)
		group_repair(assembler->recent);
	advance(assembler,
		header->flags & FRAME_REPEATED && assembler->copies < MAX_COPIES ? 0 : hopeless);
}

void assembler_finish(struct assembler *assembler)
{
	advance(assembler, UINT32_MAX);
}
