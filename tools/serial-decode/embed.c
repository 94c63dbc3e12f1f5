#include "tools/serial-decode/embed.h"

#include <inttypes.h>

#include "tools/serial-decode/profile/profile.h"
#include "tools/serial-decode/symbols/saved.h"

#define SHOWN_FRAMES 32 /* a stack overflow has hundreds, all alike */
#define SEEN_BITS    15

/* Names need only the distinct addresses, so samples are not tallied, and most are passed over. */
struct embed {
	struct profile *profile;
	uint64_t tsc; /* of the last record */
	uint32_t pid;
	uint64_t salt; /* stands for that process and its mappings; 0 if out of date */
	uint64_t seen[BIT(SEEN_BITS)]; /* addresses plus their salt */
	size_t branch_count;
	struct branch branches[SAMPLE_MAX_BRANCHES]; /* of the next sample */
};

static void print_frame(struct profile *profile, size_t number, uint32_t pid, uint64_t address)
{
	uint32_t index = profile_locate(profile, pid, address - (number > 0));
	struct location *location = &profile->locations[index];

	location_resolve(profile, location);
	ARRAY_FOREACH(frame, location->frames) {
		const struct function *function = &profile->functions[frame->function];

		fprintf(stderr, "  #%-2zu 0x%016" PRIx64 " %s", number, address, function->name);
		if (frame->file)
			fprintf(stderr, " at %s:%u", frame->file, frame->line);
		fprintf(stderr, " (%s)\n", function->inlined ? "inlined" : function->image->name);
	}
}

static void print_backtrace(void *context, struct profile *profile, const struct note *note)
{
	const struct note_backtrace *backtrace = note->payload;

	(void)context;
	if (note->kind != NOTE_BACKTRACE)
		return;
	size_t depth = (note->size - sizeof(*backtrace)) / sizeof(uint64_t);

	say("%s%s", backtrace->pid == PMCLOG_KERNEL_PID ? "kernel panic: " : "",
	    profile->run.fault);
	for (size_t i = 0; i < min_u64(depth, SHOWN_FRAMES); i++)
		print_frame(profile, i, backtrace->pid, backtrace->frames[i]);
	if (depth > SHOWN_FRAMES)
		fprintf(stderr, "  and %zu more frames\n", depth - SHOWN_FRAMES);
}

struct embed *embed_open(void)
{
	struct profile_options options = {.inlines = true, .on_note = print_backtrace};
	struct embed *embed = allocate(1, sizeof(*embed));

	embed->profile = profile_new(&options);
	return embed;
}

static void enter_process(struct embed *embed, uint32_t pid)
{
	uint64_t serial = profile_process(embed->profile, PMCLOG_KERNEL_PID)->serial;

	serial = max_u64(serial, profile_process(embed->profile, pid)->serial);
	embed->pid = pid;
	embed->salt = (serial << 32 ^ pid) * GOLDEN_RATIO * 2 + 1;
}

ALWAYS_INLINE void touch(struct embed *embed, uint64_t salt, uint64_t address)
{
	uint64_t key = address + salt, *slot = &embed->seen[key * GOLDEN_RATIO >> (64 - SEEN_BITS)];

	if (likely(*slot == key))
		return;
	*slot = key;
	profile_locate(embed->profile, embed->pid, address);
}

static void touch_sample(struct embed *embed, const struct pmclog_callchain *chain)
{
	size_t depth = (chain->header.length - sizeof(*chain)) / sizeof(uint64_t);

	if (!embed->salt || chain->pid != embed->pid)
		enter_process(embed, chain->pid);
	uint64_t salt = embed->salt;

	touch(embed, salt, chain->frames[0]);
	for (size_t i = 1; i < depth; i++)
		touch(embed, salt, chain->frames[i] - 1);
	for (size_t i = 0; i < embed->branch_count; i++) {
		touch(embed, salt, embed->branches[i].from);
		touch(embed, salt, embed->branches[i].to);
	}
	embed->branch_count = 0;
}

void embed_record(struct embed *embed, const struct pmclog_header *record)
{
	const struct note_header *note = note_of(record);

	embed->tsc = record->tsc;
	if (record->type == PMCLOG_CALLCHAIN &&
	    record->length >= sizeof(struct pmclog_callchain) + sizeof(uint64_t)) {
		touch_sample(embed, (const void *)record);
	} else if (note && note->tag == (NOTE_TAG | NOTE_SAMPLE)) {
		embed->branch_count = note_branches(
			(const void *)(note + 1), record->length - sizeof(*note), embed->branches);
	} else {
		profile_add(embed->profile, record);
		embed->salt = 0;
	}
}

/* Without the file there is nothing to save; a report may still find it. */
static void save_names(const struct embed *embed, uint32_t index, record_sink *sink, void *context)
{
	struct image *image = embed->profile->images[index];
	struct symbol *functions = NULL;

	ARRAY_FOREACH(location, embed->profile->locations)
		if (location->image == index && image->id.size && image_elf_if_any(image))
			arrput(functions, image_function(image, location->address));
	symbols_sort(functions);
	if (functions)
		saved_write(image, functions, embed->tsc, sink, context);
	arrfree(functions);
}

void embed_finish(struct embed *embed, record_sink *sink, void *context)
{
	for (uint32_t i = 0; sink && i < arrlenu(embed->profile->images); i++)
		save_names(embed, i, sink, context);
	profile_free(embed->profile);
	free(embed);
}
