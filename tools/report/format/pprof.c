/* Writes pprof's format. Concatenated protobuf messages merge, so each entry is written alone. */
#include <string.h>
#include <zlib.h>

#include "pprof.pb-c.h"
#include "tools/report/format/format.h"
#include "tools/report/format/summary.h"
#include "tools/report/profile/call_tree.h"
#include "tools/report/profile/timer_names.h"

#define GZIP_WINDOW  (MAX_WBITS + 16) /* zlib's way to ask for a gzip header */
#define MEMORY_LEVEL 8

#define LIST_ITEM(name) name,

/* Writes a Profile that has just one entry, in one of its lists. */
#define PUT(writer, list, entry)                            \
	do {                                                \
		Pprof__Profile part = PPROF__PROFILE__INIT; \
		typeof(*part.list) item = (entry);          \
                                                            \
		part.n_##list = 1;                          \
		part.list = &item;                          \
		put_part(writer, &part);                    \
	} while (0)

struct pprof_writer {
	const struct profile *profile;
	uint8_t *bytes;
	struct intern strings, functions;
	uint32_t string_count, function_count;
};

static void put_part(struct pprof_writer *writer, const Pprof__Profile *part)
{
	size_t size = pprof__profile__get_packed_size(part);

	pprof__profile__pack(part, arraddnptr(writer->bytes, size));
}

static uint64_t put_string(struct pprof_writer *writer, const char *text)
{
	uint32_t index = intern(&writer->strings, text, strlen(text) + 1);

	if (index == writer->string_count) {
		PUT(writer, strings, (char *)text);
		writer->string_count++;
	}
	return index;
}

/* In pprof the file belongs to the function, so one function may need several entries. */
static uint64_t put_function(struct pprof_writer *writer, const char *name, const char *file)
{
	Pprof__Function function = PPROF__FUNCTION__INIT;

	function.name = put_string(writer, name);
	function.file = put_string(writer, file ?: "");
	uint64_t key[] = {function.name, function.file};
	function.id = intern(&writer->functions, key, sizeof(key)) + 1;
	if (function.id > writer->function_count) {
		PUT(writer, functions, &function);
		writer->function_count++;
	}
	return function.id;
}

static void put_mapping(struct pprof_writer *writer, uint32_t index)
{
	const struct image *image = writer->profile->images[index];
	Pprof__Mapping mapping = PPROF__MAPPING__INIT;
	char id[2 * NOTE_MAX_BUILD_ID + 1];

	build_id_text(&image->id, id);
	mapping.id = index + 1;
	mapping.limit = UINT64_MAX; /* locations have link addresses */
	mapping.file = put_string(writer, image->label);
	mapping.build_id = put_string(writer, image->path ? id : "");
	/* Without these flags, pprof would name addresses from a file that may have changed. */
	mapping.has_functions = mapping.has_files = mapping.has_lines = mapping.has_inline_frames =
		true;
	PUT(writer, mappings, &mapping);
}

/* A NULL `location` stands for the missing outer frames of a truncated chain. */
static void put_location(struct pprof_writer *writer, uint32_t index,
			 const struct location *location)
{
	size_t count = location ? arrlenu(location->frames) : 1;
	Pprof__Line *lines = allocate(count, sizeof(*lines));
	Pprof__Location entry = PPROF__LOCATION__INIT;

	entry.id = index + 1;
	entry.mapping = location ? location->image + 1 : 0;
	entry.address = location ? location->address : 0;
	entry.lines = allocate(count, sizeof(void *));
	for (; entry.n_lines < count; entry.n_lines++) {
		const struct frame *frame = location ? &location->frames[entry.n_lines] : NULL;
		Pprof__Line *line = entry.lines[entry.n_lines] = &lines[entry.n_lines];

		pprof__line__init(line);
		line->line = frame ? frame->line : 0;
		line->function =
			frame ? put_function(writer,
					     writer->profile->functions[frame->function].name,
					     frame->file)
			      : put_function(writer, TREE_CUT, NULL);
	}
	PUT(writer, locations, &entry);
	free(entry.lines);
	free(lines);
}

static void put_sample(struct pprof_writer *writer, const struct stack *stack)
{
	const uint32_t *locations = stack_locations(writer->profile, stack);
	uint64_t values[] = {stack->tally.samples, stack->tally.weight};
	Pprof__Sample sample = PPROF__SAMPLE__INIT;
	uint32_t ids[PMCLOG_MAX_FRAMES + 1];

	for (size_t i = 0; i < stack->depth; i++)
		ids[i] = locations[i] + 1;
	ids[stack->depth] = (uint32_t)arrlenu(writer->profile->locations) + 1;
	sample.locations = ids;
	sample.n_locations = stack->depth + (size_t)(stack->end == CHAIN_CUT);
	sample.values = values;
	sample.n_values = COUNT_OF(values);
	PUT(writer, samples, &sample);
}

/* The log keeps the user's spelling of an event, and any ":u" after it. */
static bool is_timer(const char *event)
{
	static const char *const names[] = {TIMER_NAMES(LIST_ITEM)};

	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (strncasecmp(event, names[i], strlen(names[i])) == 0)
			return true;
	return false;
}

static void put_header(struct pprof_writer *writer, uint32_t index)
{
	const struct profile *profile = writer->profile;
	const struct sampled_event *event = &profile->events[index];
	Pprof__ValueType samples = PPROF__VALUE_TYPE__INIT, weight = samples;
	Pprof__Profile header = PPROF__PROFILE__INIT;
	struct fact *summary = summary_of(profile, index);

	put_string(writer, "");
	samples.type = put_string(writer, "samples");
	samples.unit = put_string(writer, "count");
	weight.type = put_string(writer, event->name);
	weight.unit = put_string(writer, is_timer(event->name) ? "nanoseconds" : "count");
	PUT(writer, sample_types, &samples);
	PUT(writer, sample_types, &weight);
	header.period_type = &weight;
	header.period = event->total.weight / max_u64(event->total.samples, 1);
	header.duration_ns = profile_nanoseconds(profile, profile->run.last_sample_tsc);
	put_part(writer, &header);
	ARRAY_FOREACH(line, summary)
		PUT(writer, comments,
		    put_string(writer, intern_format("%s: %s", line->key, line->value)));
	arrfree(summary);
}

static void write_compressed(FILE *out, uint8_t *bytes, size_t size)
{
	z_stream stream = {.next_in = bytes, .avail_in = (uInt)size};
	uint8_t buffer[64 * KIB];
	int status = deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW, MEMORY_LEVEL,
				  Z_DEFAULT_STRATEGY);

	while (status == Z_OK) {
		stream.next_out = buffer;
		stream.avail_out = sizeof(buffer);
		status = deflate(&stream, Z_FINISH);
		fwrite(buffer, 1, sizeof(buffer) - stream.avail_out, out);
	}
	if (status != Z_STREAM_END || size > INT32_MAX)
		fatal("the profile is too large for pprof");
	deflateEnd(&stream);
}

void write_pprof(const struct report *report)
{
	const struct profile *profile = report->profile;
	struct pprof_writer writer = {.profile = profile};
	uint32_t count = (uint32_t)arrlenu(profile->locations);

	put_header(&writer, report->event);
	/* pprof takes the first mapping for the program, so that goes before the kernel's. */
	for (int pass = 0; pass < 2; pass++)
		for (uint32_t i = 0; i < arrlenu(profile->images); i++)
			if ((i == profile->run.program) != pass)
				put_mapping(&writer, i);
	for (uint32_t i = 0; i < count; i++)
		put_location(&writer, i, &profile->locations[i]);
	put_location(&writer, count, NULL);
	ARRAY_FOREACH(stack, profile->stacks)
		if (stack_counts(report->profile, stack, report->event))
			put_sample(&writer, stack);
	write_compressed(report->out, writer.bytes, arrlenu(writer.bytes));
	arrfree(writer.bytes);
	intern_free(&writer.strings);
	intern_free(&writer.functions);
}
