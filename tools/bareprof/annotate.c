/* bareprof annotate: shows the samples or coverage of a function, line by line. */
#include "tools/report/format/annotate.h"

#include "tools/bareprof/commands.h"
#include "tools/bareprof/reading.h"
#include "tools/report/cover/walk.h"
#include "tools/report/format/coverage.h"
#include "tools/report/format/summary.h"
#include "tools/report/profile/rows.h"

#define PERCENT_LIMIT 0.1

struct arguments {
	struct reading reading;
	const char *path;
};

/* What was sampled at each byte of one function. */
struct marks {
	uint64_t start;
	struct mark *bytes;
};

static const char manual[] =
	"Show a function's source and instructions, with the samples at each or, after 'bareprof "
	"cover', how often each ran. Without --function it is the busiest one. FILE "
	"is " DEFAULT_PROFILE " by default.\v"
	"Examples:\n"
	"  bareprof annotate\n"
	"  bareprof annotate --function parse --percent-limit 0      every line of it";

static error_t parse(int key, char *text, struct argp_state *state)
{
	struct arguments *arguments = state->input;

	if (key == ARGP_KEY_INIT)
		state->child_inputs[0] = &arguments->reading;
	else if (key == ARGP_KEY_ARG && !state->arg_num)
		arguments->path = text;
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

/* In a recursion only the innermost frame counts, so that no share passes 100%. */
static void mark_stack(struct marks *marks, const struct profile *profile,
		       const struct stack *stack, const struct function *function)
{
	const uint32_t *locations = stack_locations(profile, stack);

	for (size_t i = 0; i < stack->depth; i++) {
		const struct location *location = &profile->locations[locations[i]];

		if (&profile->functions[arrlast(location->frames).function] != function)
			continue;
		struct mark *mark = &marks->bytes[location->address - marks->start];
		mark->self += i ? 0 : stack->tally.weight;
		mark->total += stack->tally.weight;
		return;
	}
}

static struct mark sum_marks(const void *context, uint64_t address, size_t size)
{
	const struct marks *marks = context;
	struct mark sum = {0};

	for (size_t i = 0; i < size; i++) {
		sum.self += marks->bytes[address - marks->start + i].self;
		sum.total += marks->bytes[address - marks->start + i].total;
	}
	return sum;
}

static void annotate_row(const struct report *report, const struct row *row)
{
	const struct function *function = row->function;
	const struct profile *profile = report->profile;
	uint64_t whole = profile->events[report->event].total.weight,
		 size = function->end - function->start;

	if (!binary_bytes(image_elf(function->image), function->start, size))
		fatal("%s cannot be shown without %s as it was profiled", function->name,
		      function->image->label);
	struct marks marks = {function->start, allocate(size, sizeof(struct mark))};
	ARRAY_FOREACH(stack, profile->stacks)
		if (stack_counts(report->profile, stack, report->event))
			mark_stack(&marks, profile, stack, function);
	fprintf(report->out,
		"\n%s in %s: self %.2f%%, total %.2f%%. Shares below are of that total.\n",
		function->name, function->image->label, percent(row->self.weight, whole),
		percent(row->total.weight, whole));
	print_annotation(report->out,
			 &(struct annotation){function->image, function->start, function->end,
					      sum_marks, &marks, row->total.weight,
					      report->percent_limit});
	free(marks.bytes);
}

static bool has_inlined(const struct profile *profile, const struct location *location,
			const char *name)
{
	struct image *image = profile->images[location->image];
	struct source_frame *frames = NULL;
	bool found = false;

	lines_find(image_lines(image), location->address, true, &frames);
	for (size_t i = 0; !found && i < arrlenu(frames) && frames[i].inlined; i++) {
		struct function_name inlined = function_name_of(
			image, (struct symbol){.name = frames[i].inlined, .file = frames[i].home});

		found = function_name_matches(&inlined, name);
	}
	arrfree(frames);
	return found;
}

/*
 * Returns a flag for each function that has this name or, if none does, into which a function of
 * this name was inlined. Returns NULL if there are neither.
 */
static bool *choose_sampled(const struct profile *profile, const char *name)
{
	bool *chosen = allocate(arrlenu(profile->functions), sizeof(*chosen));
	bool any = false;

	ARRAY_FOREACH(function, profile->functions)
		any |= chosen[function - profile->functions] = function_is_named(function, name);
	if (any)
		return chosen;
	ARRAY_FOREACH(location, profile->locations) {
		bool *host = &chosen[arrlast(location->frames).function];

		*host = *host || has_inlined(profile, location, name);
		any |= *host;
	}
	if (any)
		return chosen;
	free(chosen);
	return NULL;
}

static void annotate_samples(struct report *report, struct reading reading)
{
	const struct profile *profile = report->profile;
	const char *name = reading.options.filter.function;
	bool *chosen = name ? choose_sampled(profile, name) : NULL;
	size_t shown = 0;

	/* Otherwise reading_event refuses the name, and suggests another. */
	if (chosen)
		reading.options.filter.function = NULL;
	report->event = reading_event(&reading, profile);
	struct row *rows = profile_rows(profile, report->event);

	summary_print(report->out, "", summary_of(profile, report->event));
	ARRAY_FOREACH(row, rows)
		if (chosen ? chosen[row->function - profile->functions] : !shown) {
			annotate_row(report, row);
			shown++;
		}
	if (!shown)
		fatal("there are no samples to show");
	arrfree(rows);
	free(chosen);
}

struct chosen_function {
	const struct covered_file *file;
	struct symbol symbol;
	const char *name;
};

struct choice {
	const char *name;
	const struct function_name *next;  /* of the function that is visited next */
	struct chosen_function *functions; /* of that name, or else the busiest */
	uint64_t most;
};

static void choose_function(void *context, const struct covered_function *function)
{
	struct choice *choice = context;
	const struct function_name *name = choice->next++;
	uint64_t executed = 1;

	ARRAY_FOREACH(instruction, function->instructions)
		executed += instruction->count;
	if (choice->name ? !function_name_matches(name, choice->name) : executed <= choice->most)
		return;
	if (!choice->name)
		arrfree(choice->functions);
	arrput(choice->functions,
	       ((struct chosen_function){function->file, function->symbol, name->shown}));
	choice->most = executed;
}

static struct mark count_executions(const void *file, uint64_t address, size_t size)
{
	(void)size;
	if (!coverage_includes(file, address))
		return (struct mark){.unmeasured = true};
	return (struct mark){.self = coverage_count(file, address)};
}

static void annotate_coverage(const struct report *report, const char *name)
{
	struct coverage *coverage = coverage_require(report->path, report->options.root);
	struct function_name *names = coverage_names(coverage, report->options.full_names);
	struct choice choice = {.name = name, .next = names};

	coverage_walk(coverage, choose_function, &choice);
	if (!choice.functions)
		fatal("'%s' is not among the functions that were traced", name ?: "code");
	print_coverage_totals(report->out, coverage);
	ARRAY_FOREACH(function, choice.functions) {
		struct image *image = function->file->image;

		fprintf(report->out, "\n%s in %s\n", function->name, image->label);
		print_annotation(report->out,
				 &(struct annotation){image, function->symbol.start,
						      function->symbol.end, count_executions,
						      function->file, 0, 0});
	}
	arrfree(names);
	arrfree(choice.functions);
	coverage_free(coverage);
}

int annotate_main(int argc, char **argv)
{
	static const struct argp argp = {NULL, parse, "[FILE]", manual, reading_children,
					 NULL, NULL};
	struct arguments arguments = {READING_DEFAULTS, DEFAULT_PROFILE};
	struct reading *reading = &arguments.reading;

	argp_parse(&argp, argc, argv, 0, NULL, &arguments);
	/* Here --function chooses what is shown, and shares stay those of the whole profile. */
	struct report report = {.path = arguments.path,
				.options = reading->options,
				.percent_limit = reading_limit(reading, PERCENT_LIMIT)};
	report.options.filter.function = NULL;
	report.profile = profile_load(arguments.path, &report.options);
	report.out = reading_open(reading);
	if (profile_is_coverage(report.profile))
		annotate_coverage(&report, reading->options.filter.function);
	else
		annotate_samples(&report, *reading);
	reading_finish(reading, report.out);
	profile_free(report.profile);
	return EXIT_SUCCESS;
}
