/* Callgrind's format: the cost of each instruction, and of each call with all that it leads to. */
#include <ctype.h>
#include <inttypes.h>

#include "tools/report/format/format.h"
#include "tools/report/format/summary.h"

/* The cost in one frame of a location: its own samples, or those in a function that it calls. */
struct cost {
	struct {
		uint32_t function, location, frame;
		uint32_t callee; /* or NO_INDEX */
	} site;
	struct tally tally;
};

enum name_kind {
	NAME_IMAGE,
	NAME_FILE,
	NAME_FUNCTION,
	NAME_KINDS
};

struct callgrind_writer {
	FILE *out;
	const struct profile *profile;
	struct cost *costs;
	struct intern sites;
	const struct stack **entered; /* for each function, the last stack that called it */
	const struct frame **homes;   /* for each function, its frame at the lowest address */
	struct intern names[NAME_KINDS];
	uint32_t name_counts[NAME_KINDS];
};

static void add_cost(struct callgrind_writer *writer, struct cost cost)
{
	uint32_t index = intern(&writer->sites, &cost.site, sizeof(cost.site));

	if (index < arrlenu(writer->costs))
		tally_add(&writer->costs[index].tally, cost.tally);
	else
		arrput(writer->costs, cost);
}

/* Readers add up the calls to a function, so only the outermost call of a recursion counts. */
static void add_stack(struct callgrind_writer *writer, const struct stack *stack)
{
	const uint32_t *locations = stack_locations(writer->profile, stack);
	struct cost cost = {.site.function = NO_INDEX, .tally = stack->tally};

	for (size_t i = stack->depth; i-- > 0;) {
		const struct frame *frames = writer->profile->locations[locations[i]].frames;

		for (uint32_t frame = (uint32_t)arrlenu(frames); frame-- > 0;) {
			uint32_t function = cost.site.callee = frames[frame].function;

			if (cost.site.function != NO_INDEX && writer->entered[function] != stack)
				add_cost(writer, cost);
			writer->entered[function] = stack;
			cost.site = (typeof(cost.site)){function, locations[i], frame, NO_INDEX};
		}
	}
	add_cost(writer, cost);
}

static void find_homes(struct callgrind_writer *writer)
{
	uint64_t *lowest = allocate(arrlenu(writer->profile->functions), sizeof(*lowest));

	ARRAY_FOREACH(location, writer->profile->locations)
		ARRAY_FOREACH(frame, location->frames)
			if (!writer->homes[frame->function] ||
			    location->address < lowest[frame->function]) {
				writer->homes[frame->function] = frame;
				lowest[frame->function] = location->address;
			}
	free(lowest);
}

/* A name is given once, with a number that stands for it afterwards. */
static void put_name(struct callgrind_writer *writer, const char *key, enum name_kind kind,
		     const char *name)
{
	uint32_t index = intern(&writer->names[kind], &name, sizeof(name));

	fprintf(writer->out, "%s=(%u)", key, index + 1);
	if (index == writer->name_counts[kind]) {
		fprintf(writer->out, " %s", name ?: "???");
		writer->name_counts[kind]++;
	}
	fputc('\n', writer->out);
}

static void put_function(struct callgrind_writer *writer, uint32_t index, bool called)
{
	const struct function *function = &writer->profile->functions[index];

	put_name(writer, called ? "cob" : "\nob", NAME_IMAGE, function->image->label);
	put_name(writer, called ? "cfi" : "fl", NAME_FILE, writer->homes[index]->file);
	put_name(writer, called ? "cfn" : "fn", NAME_FUNCTION, function->name);
}

/* Readers would split a function by file, so a line of another file counts as no line. */
static void put_cost(struct callgrind_writer *writer, const struct cost *cost)
{
	const struct location *location = &writer->profile->locations[cost->site.location];
	const struct frame *frame = &location->frames[cost->site.frame];
	uint32_t callee = cost->site.callee;

	if (callee != NO_INDEX) {
		put_function(writer, callee, true);
		fprintf(writer->out, "calls=%" PRIu64 " 0x%" PRIx64 " %u\n", cost->tally.samples,
			writer->profile->functions[callee].start, writer->homes[callee]->line);
	}
	fprintf(writer->out, "0x%" PRIx64 " %u %" PRIu64 " %" PRIu64 "\n", location->address,
		frame->file == writer->homes[frame->function]->file ? frame->line : 0,
		cost->tally.weight, cost->tally.samples);
}

static void put_header(const struct report *report)
{
	const struct sampled_event *event = &report->profile->events[report->event];
	char *name = format_text("%s", event->name);

	for (char *at = name; *at; at++)
		if (!isalnum((uint8_t)*at))
			*at = '_';
	fputs("# callgrind format\nversion: 1\ncreator: bareprof\n", report->out);
	summary_print(report->out, "desc: ", summary_of(report->profile, report->event));
	fprintf(report->out,
		"positions: instr line\nevents: %s samples\nsummary: %" PRIu64 " %" PRIu64 "\n",
		*name ? name : "events", event->total.weight, event->total.samples);
	free(name);
}

static int by_site(const void *left, const void *right)
{
	const struct cost *a = left, *b = right;

	return compare_u64(a->site.function, b->site.function)
		       ?: compare_u64(a->site.location, b->site.location);
}

void write_callgrind(const struct report *report)
{
	size_t functions = arrlenu(report->profile->functions);
	struct callgrind_writer writer = {.out = report->out,
					  .profile = report->profile,
					  .entered = allocate(functions, sizeof(void *)),
					  .homes = allocate(functions, sizeof(void *))};

	find_homes(&writer);
	ARRAY_FOREACH(stack, report->profile->stacks)
		if (stack_counts(report->profile, stack, report->event))
			add_stack(&writer, stack);
	ARRAY_SORT(writer.costs, by_site);
	put_header(report);
	ARRAY_FOREACH(cost, writer.costs) {
		if (cost == writer.costs || cost->site.function != cost[-1].site.function)
			put_function(&writer, cost->site.function, false);
		put_cost(&writer, cost);
	}
	for (size_t kind = 0; kind < NAME_KINDS; kind++)
		intern_free(&writer.names[kind]);
	intern_free(&writer.sites);
	arrfree(writer.costs);
	free(writer.entered);
	free(writer.homes);
}
