/* The text that `perf script` prints: a line for each sample, and one for each of its frames. */
#include <inttypes.h>
#include <string.h>

#include "tools/serial-decode/format/format.h"
#include "tools/serial-decode/format/summary.h"
#include "tools/serial-decode/profile/call_tree.h"

/* Text that is made once, and then only copied. */
struct text {
	const char *bytes;
	size_t size;
};

struct writer {
	const struct report *report;
	struct text *locations, *origins;
};

/* Firefox Profiler drops a frame whose name starts with '(', or whose path has a space. */
static char *frame_text(const struct function *function, uint64_t address)
{
	char *path = format_text("%s", function->inlined ? "inlined" : function->image->label);

	for (char *space = path; (space = strchr(space, ' '));)
		*space = '_';
	char *text = format_text("\t%16" PRIx64 " %s%s+0x%" PRIx64 " (%s)\n", address,
				 *function->name == '(' ? "::" : "", function->name,
				 function->inlined ? 0 : address - function->start, path);
	free(path);
	return text;
}

static struct text location_text(const struct profile *profile, const struct location *location)
{
	const char *text = "";

	ARRAY_FOREACH(frame, location->frames) {
		char *line = frame_text(&profile->functions[frame->function], location->address);

		text = intern_owned(format_text("%s%s", text, line));
		free(line);
	}
	return (struct text){text, strlen(text)};
}

/* Readers take a line that starts with '#' for a comment, and one with a space for a frame. */
static struct text origin_text(const struct origin *origin)
{
	const char *name = origin->thread_name;
	const char *text =
		intern_owned(format_text("%s%s %5u/%-5u [%03u] ", strchr("# ", *name) ? "_" : "",
					 name, origin->pid, origin->tid, origin->cpu));

	return (struct text){text, strlen(text)};
}

/* printf would take most of the time. Writes backwards from `end`, with at least `digits`. */
static char *put_decimal(char *end, uint64_t value, int digits)
{
	for (; value || digits > 0; value /= 10, digits--)
		*--end = (char)('0' + value % 10);
	return end;
}

static void put_time_and_period(FILE *out, const struct visit *visit)
{
	char buffer[64], *at = buffer + sizeof(buffer);

	*--at = ' ';
	at = put_decimal(at, visit->period, 1);
	*--at = ' ';
	*--at = ':';
	at = put_decimal(at, visit->nanoseconds % NS_PER_SECOND, 9);
	*--at = '.';
	at = put_decimal(at, visit->nanoseconds / NS_PER_SECOND, 1);
	fwrite_unlocked(at, 1, (size_t)(buffer + sizeof(buffer) - at), out);
}

static void put_sample(void *context, const struct visit *visit)
{
	const struct writer *writer = context;
	const struct profile *profile = writer->report->profile;
	const uint32_t *locations = stack_locations(profile, visit->stack);
	const struct text *text = &writer->origins[visit->origin - profile->origins];
	FILE *out = writer->report->out;

	if (!report_shows(writer->report, visit->stack->event))
		return;
	fwrite_unlocked(text->bytes, 1, text->size, out);
	put_time_and_period(out, visit);
	fputs_unlocked(profile->events[visit->stack->event].name, out);
	fputs_unlocked(": \n", out);
	for (size_t i = 0; i < visit->stack->depth; i++) {
		text = &writer->locations[locations[i]];
		fwrite_unlocked(text->bytes, 1, text->size, out);
	}
	if (visit->stack->end == CHAIN_CUT)
		fputs_unlocked("\t               0 " TREE_CUT "+0x0 ([unknown])\n", out);
	putc_unlocked('\n', out);
}

void write_perf_script(const struct report *report)
{
	struct profile *profile = report->profile;
	struct writer writer = {.report = report};

	ARRAY_FOREACH(location, profile->locations)
		arrput(writer.locations, location_text(profile, location));
	ARRAY_FOREACH(origin, profile->origins)
		arrput(writer.origins, origin_text(origin));
	fputs("# ========\n", report->out);
	summary_print(report->out, "# ", summary_of(profile, report->event));
	fputs("# ========\n#\n", report->out);
	profile_replay(profile, put_sample, &writer);
	arrfree(writer.locations);
	arrfree(writer.origins);
}
