/* Collects the addresses of a profile, and saves their functions' names in it. */
#include "tools/bareprof/receive/embed.h"

#include <inttypes.h>

#include "tools/bareprof/receive/guest_files.h"
#include "tools/report/profile/data.h"
#include "tools/report/symbols/saved.h"

#define SHOWN_FRAMES 32 /* a stack overflow has hundreds, all alike */

/* Names need only the distinct addresses, so samples are not tallied. */
struct embed {
	struct profile *profile;
	uint64_t tsc; /* of the last record */
	size_t branch_count;
	struct branch branches[SAMPLE_MAX_BRANCHES]; /* of the next sample */
	uint64_t data_address;                       /* the same, or 0 */
	struct intern variable_keys;
	struct touched_variable {
		uint32_t image;
		struct symbol symbol;
	} * variables;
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

static void print_backtrace(struct profile *profile, const struct note *note)
{
	const struct note_backtrace *backtrace = note->payload;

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

static void touch_data(struct embed *embed, uint32_t pid)
{
	struct data_place place = profile_locate_data(embed->profile, pid, embed->data_address);

	embed->data_address = 0;
	if (!place.variable)
		return;
	uint64_t key[] = {place.mapping->image, place.variable->start};

	if (intern(&embed->variable_keys, key, sizeof(key)) == arrlenu(embed->variables))
		arrput(embed->variables,
		       ((struct touched_variable){place.mapping->image, *place.variable}));
}

static void touch_sample(struct embed *embed, const struct pmclog_callchain *chain)
{
	size_t depth = (chain->header.length - sizeof(*chain)) / sizeof(uint64_t);
	struct profile *profile = embed->profile;
	uint32_t pid = chain->pid;

	profile_locate(profile, pid, chain->frames[0]);
	for (size_t i = 1; i < depth; i++)
		profile_locate(profile, pid, chain->frames[i] - 1);
	for (size_t i = 0; i < embed->branch_count; i++) {
		profile_locate(profile, pid, embed->branches[i].from);
		profile_locate(profile, pid, embed->branches[i].to);
	}
	embed->branch_count = 0;
	if (embed->data_address)
		touch_data(embed, pid);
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
	} else if (note && note->tag == (NOTE_TAG | NOTE_ACCESS) &&
		   record->length >= sizeof(*note) + sizeof(struct access)) {
		embed->data_address = ((const struct access *)(note + 1))->address;
	} else {
		profile_add(embed->profile, record);
	}
}

static void read_map(struct image *image, const struct guest_files *files)
{
	uint32_t pid;

	memcpy(&pid, image->id.bytes, sizeof(pid));
	FILE *map = guest_files_read(files, "tmp", intern_format("perf-%u.map", pid));
	if (!map)
		return;
	image->saved = symbols_from_map(map);
	fclose(map);
}

/* Without the file there is nothing to save; a report may still find it. */
static void save_names(const struct embed *embed, uint32_t index, record_sink *sink, void *context)
{
	struct image *image = embed->profile->images[index];
	struct symbol *functions = NULL;

	if (!image->id.size || (!image->path && !image->saved))
		return;
	ARRAY_FOREACH(location, embed->profile->locations)
		if (location->image == index && (!image->path || image_elf_if_any(image)))
			arrput(functions, image_function(image, location->address));
	symbols_sort(functions);
	if (functions)
		saved_write(image, functions, embed->tsc, sink, context);
	arrfree(functions);
}

static void save_variables(const struct embed *embed, uint32_t index, record_sink *sink,
			   void *context)
{
	struct symbol *variables = NULL;

	ARRAY_FOREACH(variable, embed->variables)
		if (variable->image == index)
			arrput(variables, variable->symbol);
	symbols_sort(variables);
	if (variables)
		saved_write_variables(embed->profile->images[index], variables, embed->tsc, sink,
				      context);
	arrfree(variables);
}

void embed_finish(struct embed *embed, const struct guest_files *files, record_sink *sink,
		  void *context)
{
	ARRAY_FOREACH(image, embed->profile->images)
		if (files && !(*image)->path && (*image)->id.size)
			read_map(*image, files);
	for (uint32_t i = 0; sink && i < arrlenu(embed->profile->images); i++) {
		save_names(embed, i, sink, context);
		save_variables(embed, i, sink, context);
	}
	intern_free(&embed->variable_keys);
	arrfree(embed->variables);
	profile_free(embed->profile);
	free(embed);
}
