/* Validates pmclog records from an untrusted source, and reads their fields. */
#include "tools/serial-decode/record.h"

#include <string.h>

#include "common/mapping.h"
#include "tools/lib/array.h"
#include "tools/lib/intern.h"

static const struct {
	uint8_t size;
	bool has_path;
} layouts[] = {
	[PMCLOG_INITIALIZE] = {sizeof(struct pmclog_initialize)},
	[PMCLOG_PMCALLOCATE] = {sizeof(struct pmclog_allocate)},
	[PMCLOG_PMCATTACH] = {sizeof(struct pmclog_attach), true},
	[PMCLOG_PMCDETACH] = {sizeof(struct pmclog_attach)},
	[PMCLOG_PROCCSW] = {sizeof(struct pmclog_switch)},
	[PMCLOG_PROCEXEC] = {sizeof(struct pmclog_exec), true},
	[PMCLOG_PROCEXIT] = {sizeof(struct pmclog_exit)},
	[PMCLOG_PROCFORK] = {sizeof(struct pmclog_fork)},
	[PMCLOG_SYSEXIT] = {offsetof(struct pmclog_value, pad)},
	[PMCLOG_USERDATA] = {offsetof(struct pmclog_value, pad)},
	[PMCLOG_MAP_IN] = {sizeof(struct pmclog_map_in), true},
	[PMCLOG_MAP_OUT] = {sizeof(struct pmclog_map_out)},
	[PMCLOG_CALLCHAIN] = {sizeof(struct pmclog_callchain)},
	[PMCLOG_PMCALLOCATEDYN] = {offsetof(struct pmclog_allocate_named, period)},
	[PMCLOG_THR_CREATE] = {sizeof(struct pmclog_thread)},
	[PMCLOG_THR_EXIT] = {offsetof(struct pmclog_value, pad)},
	[PMCLOG_PROC_CREATE] = {sizeof(struct pmclog_process)},
};

static const uint8_t note_sizes[] = {
	[NOTE_IMAGE] = sizeof(struct note_image),
	[NOTE_SAMPLE] = sizeof(struct note_sample),
	[NOTE_PERIOD] = sizeof(struct note_period),
	[NOTE_TRAILER] = sizeof(struct note_trailer),
	[NOTE_LINK_LOSS] = sizeof(struct note_link_loss),
	[NOTE_BACKTRACE] = sizeof(struct note_backtrace),
	[NOTE_MISSED] = sizeof(struct note_missed),
	[NOTE_REGION] = sizeof(struct note_region),
	[NOTE_SCOPE] = sizeof(struct note_scope),
	[NOTE_COUNT] = sizeof(struct note_count),
	[NOTE_ARGUMENTS] = sizeof(struct note_arguments),
	[NOTE_MAPPING] = sizeof(struct note_mapping),
	[NOTE_ACCESS] = sizeof(struct access),
	[NOTE_OUTPUT] = sizeof(struct note_output),
};

bool record_is_sound(const struct pmclog_header *record)
{
	if (record->type >= COUNT_OF(layouts))
		return true;
	size_t size = layouts[record->type].size;
	if (record->length < size)
		return false;
	return !layouts[record->type].has_path ||
	       memchr((const char *)record + size, '\0', record->length - size);
}

bool record_is_note(const struct pmclog_header *record)
{
	const struct note_header *note = note_of(record);

	return note && note->size <= record->length - sizeof(*note);
}

/* Version 0.1.0 wrote "env=NAME=VALUE". This leaves "env=NAME", and returns the new size. */
static size_t drop_variable_values(char *facts, size_t size)
{
	static const char key[] = "env=";
	size_t kept = 0;

	for (size_t at = 0, length; at < size; at += length + 1) {
		const char *fact = facts + at;
		size_t shown = length = strlen(fact);

		if (strncmp(fact, key, strlen(key)) == 0)
			shown = strlen(key) + strcspn(fact + strlen(key), "=");
		memmove(facts + kept, fact, shown);
		facts[kept + shown] = '\0';
		kept += shown + 1;
	}
	return min_u64(kept, size);
}

bool note_join(struct note_joiner *joiner, const struct pmclog_header *record, struct note *note)
{
	const struct note_header *part = (const void *)record;

	if (!record_is_note(record) || part->version != NOTE_VERSION)
		return false;
	size_t kept = part->tag == joiner->tag ? arrlenu(joiner->bytes) - 1 : 0;
	size_t size = kept + part->size;
	uint32_t kind = part->tag & NOTE_KIND_MASK;

	arrsetlen(joiner->bytes, size + 1);
	memcpy(joiner->bytes + kept, part + 1, part->size);
	joiner->bytes[size] = '\0';
	joiner->tag = part->flags & NOTE_CONTINUES ? part->tag : 0;
	if (kind == NOTE_ABOUT && !joiner->tag)
		size = drop_variable_values((char *)joiner->bytes, size);
	*note = (struct note){kind, record->tsc, joiner->bytes, size};
	return !joiner->tag && (kind >= COUNT_OF(note_sizes) || size >= note_sizes[kind]);
}

void note_joiner_free(struct note_joiner *joiner)
{
	arrfree(joiner->bytes);
	joiner->tag = 0;
}

size_t note_branches(const struct note_sample *note, size_t size,
		     struct branch branches[SAMPLE_MAX_BRANCHES])
{
	if (size < sizeof(*note))
		return 0;
	size_t count = min_u64(note->branch_count, (size - sizeof(*note)) / sizeof(*branches));

	count = min_u64(count, SAMPLE_MAX_BRANCHES);
	memcpy(branches, note->branches, count * sizeof(*branches));
	return count;
}

void link_loss_add(struct note_link_loss *sum, const struct note_link_loss *loss)
{
	sum->samples += loss->samples;
	sum->records += loss->records;
	sum->message_bytes += loss->message_bytes;
	sum->gaps += loss->gaps;
	sum->cut |= loss->cut;
}

/* FreeBSD's kernel puts the period where its own reader expects the name, and the name after it. */
static bool period_comes_first(const struct pmclog_allocate_named *record)
{
	const char *name = record->name;

	return !name[5] && !name[6] && !name[7] && name[8];
}

const char *record_event_name(const struct pmclog_allocate_named *record)
{
	size_t skip = period_comes_first(record) ? sizeof(uint64_t) : 0;

	return intern_field(record->name + skip, sizeof(record->name) - skip);
}

uint64_t record_period(const struct pmclog_header *record)
{
	const struct pmclog_allocate_named *named = (const void *)record;

	if (record->type == PMCLOG_PMCALLOCATE || period_comes_first(named))
		return ((const struct pmclog_allocate *)record)->period;
	return record->length >= sizeof(*named) ? named->period : 0;
}
