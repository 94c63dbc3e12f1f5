/* Decides which records are settings and when they end, and stores those in force. */
#include "common/wire/journal.h"

#define OWNER_BOOT    BIT(60)
#define OWNER_PROCESS BIT(61)
#define OWNER_THREAD  BIT(62)
#define OWNER_COUNTER BIT(63)

struct effect {
	uint64_t owner;
	bool retires; /* it ends the owner's earlier settings */
	bool stays;
};

static struct effect setting_of(uint64_t owner)
{
	return (struct effect){.owner = owner, .stays = true};
}

static struct effect replacement_of(uint64_t owner)
{
	return (struct effect){.owner = owner, .retires = true, .stays = true};
}

static struct effect end_of(uint64_t owner)
{
	return (struct effect){.owner = owner, .retires = true};
}

static struct effect effect_of_note(const struct note_header *note)
{
	const struct note_period *period = (const void *)(note + 1);
	const struct note_image *image = (const void *)(note + 1);

	switch (note->tag & NOTE_KIND_MASK) {
	case NOTE_ABOUT:
	case NOTE_REGION:
		return setting_of(OWNER_BOOT);
	case NOTE_IMAGE:
		return setting_of(OWNER_PROCESS | image->pid);
	case NOTE_ARGUMENTS:
		return setting_of(OWNER_PROCESS | ((const struct note_arguments *)(note + 1))->pid);
	case NOTE_PERIOD:
		return replacement_of(OWNER_COUNTER | (uint64_t)period->cpu << 32 | period->id);
	default:
		return (struct effect){0};
	}
}

static struct effect effect_of(const struct pmclog_header *record)
{
	const struct pmclog_value *first = (const void *)record; /* a pid or tid, in these types */

	switch (record->type) {
	case PMCLOG_INITIALIZE:
	case PMCLOG_PMCALLOCATE:
	case PMCLOG_PMCALLOCATEDYN:
		return setting_of(OWNER_BOOT);
	case PMCLOG_PROC_CREATE:
	case PMCLOG_PROCEXEC:
	case PMCLOG_MAP_IN:
	case PMCLOG_MAP_OUT:
		return setting_of(OWNER_PROCESS | first->value);
	case PMCLOG_PROCFORK:
		return setting_of(OWNER_PROCESS | ((const struct pmclog_fork *)record)->child);
	case PMCLOG_SYSEXIT:
		return end_of(OWNER_PROCESS | first->value);
	case PMCLOG_THR_CREATE:
		return replacement_of(OWNER_THREAD | first->value);
	case PMCLOG_THR_EXIT:
		return end_of(OWNER_THREAD | first->value);
	default:
		return note_of(record) ? effect_of_note(note_of(record)) : (struct effect){0};
	}
}

static uint32_t *bucket_of(struct journal *journal, uint64_t owner)
{
	return &journal->buckets[owner * GOLDEN_RATIO >> (64 - JOURNAL_BUCKET_BITS)];
}

static void retire(struct journal *journal, uint64_t owner)
{
	struct journal_entry *newer = NULL;

	for (uint32_t link = *bucket_of(journal, owner); link;) {
		struct journal_entry *entry = journal_at(journal, link - 1);

		link = entry->older;
		if (entry->owner != owner) {
			newer = entry;
			continue;
		}
		if (newer)
			newer->older = link;
		else
			*bucket_of(journal, owner) = link;
		entry->owner = 0;
		journal->count--;
		journal->size -= journal_entry_size(&entry->record);
	}
}

/* Adds the entry that lies at the journal's end to the hash table. */
static void link_last(struct journal *journal)
{
	struct journal_entry *entry = journal_at(journal, journal->end);

	entry->older = *bucket_of(journal, entry->owner);
	*bucket_of(journal, entry->owner) = journal->end + 1;
	journal->end += journal_entry_size(&entry->record);
}

void journal_compact(struct journal *journal)
{
	uint32_t old_end = journal->end;

	if (old_end == journal->size)
		return;
	__builtin_memset(journal->buckets, 0, sizeof(journal->buckets));
	journal->end = 0;
	for (uint32_t at = 0, size; at < old_end; at += size) {
		const struct journal_entry *entry = journal_at(journal, at);

		size = journal_entry_size(&entry->record);
		if (entry->owner) {
			__builtin_memmove(journal_at(journal, journal->end), entry, size);
			link_last(journal);
		}
	}
}

static void keep(struct journal *journal, uint64_t owner, const struct pmclog_header *record)
{
	if (journal->size + journal_entry_size(record) > JOURNAL_SIZE) {
		journal->overflowed = true;
		journal->size = journal->count = journal->end = 0;
		return;
	}
	if (journal->end + journal_entry_size(record) > sizeof(journal->entries))
		journal_compact(journal);

	uint8_t *entry = (uint8_t *)journal->entries + journal->end;
	struct journal_entry head = {.owner = owner, .number = journal->settings};

	__builtin_memcpy(entry, &head, offsetof(struct journal_entry, record));
	__builtin_memcpy(entry + offsetof(struct journal_entry, record), record, record->length);
	link_last(journal);
	journal->size += journal_entry_size(record);
	journal->count++;
}

bool journal_add(struct journal *journal, const struct pmclog_header *record)
{
	struct effect effect = effect_of(record);

	if (effect.retires && !journal->overflowed)
		retire(journal, effect.owner);
	if (effect.stays && !journal->overflowed)
		keep(journal, effect.owner, record);
	journal->settings += effect.stays;
	return effect.stays;
}
