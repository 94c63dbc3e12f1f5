/* The text that `perf script` prints: a line for each sample, and one for each of its frames. */
#include <inttypes.h>
#include <string.h>

#include "tools/report/format/format.h"
#include "tools/report/format/summary.h"
#include "tools/report/profile/call_tree.h"

#define FLUSH_SIZE (128 * KIB)

/* Text that is made once, and then only copied. */
struct cached_text {
	const char *bytes;
	size_t size;
};

struct script_writer {
	const struct report *report;
	struct cached_text *locations, *origins;
	char *pending; /* a call of fwrite for each line would take most of the time */
};

/* Firefox Profiler drops a frame whose name starts with '(', or whose path has a space. */
static const char *add_frame(const char *text, const struct function *function, uint64_t address)
{
	char *path = format_text("%s", function->inlined ? "inlined" : function->image->label);

	for (char *space = path; (space = strchr(space, ' '));)
		*space = '_';
	text = intern_format("%s\t%16" PRIx64 " %s%s+0x%" PRIx64 " (%s)\n", text, address,
			     *function->name == '(' ? "::" : "", function->name,
			     function->inlined ? 0 : address - function->start, path);
	free(path);
	return text;
}

static struct cached_text location_text(const struct profile *profile,
					const struct location *location)
{
	const char *text = "";

	ARRAY_FOREACH(frame, location->frames)
		text = add_frame(text, &profile->functions[frame->function], location->address);
	return (struct cached_text){text, strlen(text)};
}

/* Readers take a line that starts with '#' for a comment, and an indented one for a frame. */
static struct cached_text origin_text(const struct origin *origin)
{
	const char *name = origin->thread_name;
	const char *text = intern_format("%s%s %5u/%-5u [%03u] ", strchr("# ", *name) ? "_" : "",
					 name, origin->pid, origin->tid, origin->cpu);

	return (struct cached_text){text, strlen(text)};
}

ALWAYS_INLINE void put(struct script_writer *writer, const char *bytes, size_t size)
{
	memcpy(arraddnptr(writer->pending, size), bytes, size);
}

ALWAYS_INLINE void put_string(struct script_writer *writer, const char *text)
{
	put(writer, text, strlen(text));
}

static void flush(struct script_writer *writer)
{
	fwrite(writer->pending, 1, arrlenu(writer->pending), writer->report->out);
	arrdeln(writer->pending, 0, arrlenu(writer->pending));
}

/* Writes backwards from `end`, with at least `digits`. */
static char *put_decimal(char *end, uint64_t value, int digits)
{
	for (; value || digits > 0; value /= 10, digits--)
		*--end = (char)('0' + value % 10);
	return end;
}

static void put_time_and_period(struct script_writer *writer, const struct visit *visit)
{
	char buffer[64], *at = buffer + sizeof(buffer);

	*--at = ' ';
	at = put_decimal(at, visit->period, 1);
	*--at = ' ';
	*--at = ':';
	at = put_decimal(at, visit->nanoseconds % NS_PER_SECOND, 9);
	*--at = '.';
	at = put_decimal(at, visit->nanoseconds / NS_PER_SECOND, 1);
	put(writer, at, (size_t)(buffer + sizeof(buffer) - at));
}

static void put_sample(void *context, const struct visit *visit)
{
	struct script_writer *writer = context;
	const struct profile *profile = writer->report->profile;
	const uint32_t *locations = stack_locations(profile, visit->stack);
	const struct cached_text *text = &writer->origins[visit->origin - profile->origins];

	if (!report_shows(writer->report, visit->stack->event))
		return;
	put(writer, text->bytes, text->size);
	put_time_and_period(writer, visit);
	put_string(writer, profile->events[visit->stack->event].name);
	put_string(writer, ": \n");
	for (size_t i = 0; i < visit->stack->depth; i++) {
		text = &writer->locations[locations[i]];
		put(writer, text->bytes, text->size);
	}
	if (visit->stack->end == CHAIN_CUT)
		put_string(writer, "\t               0 " TREE_CUT "+0x0 ([unknown])\n");
	put_string(writer, "\n");
	if (arrlenu(writer->pending) >= FLUSH_SIZE)
		flush(writer);
}

void write_perf_script(const struct report *report)
{
	struct profile *profile = report->profile;
	struct script_writer writer = {.report = report};

	ARRAY_FOREACH(location, profile->locations)
		arrput(writer.locations, location_text(profile, location));
	ARRAY_FOREACH(origin, profile->origins)
		arrput(writer.origins, origin_text(origin));
	fputs("# ========\n", report->out);
	summary_print(report->out, "# ", summary_of(profile, report->event));
	fputs("# ========\n#\n", report->out);
	arrsetcap(writer.pending, 2 * FLUSH_SIZE);
	profile_replay(profile, put_sample, &writer);
	flush(&writer);
	arrfree(writer.pending);
	arrfree(writer.locations);
	arrfree(writer.origins);
}
