/* bareprof report: shows a profile, or exports it in another tool's format. */
#include <string.h>
#include <unistd.h>

#include "tools/bareprof/commands.h"
#include "tools/bareprof/reading.h"
#include "tools/lib/values.h"
#include "tools/report/format/summary.h"

enum {
	KEY_INLINE = 512,
	KEY_LINES,
	KEY_INVERT
};

struct arguments {
	struct reading reading;
	const struct format *format;
	const char *path;
	bool invert;
};

static const struct argp_option options[] = {
	{"format", 'f', "FORMAT", 0, "One of the formats below", 0},
	{"inline", KEY_INLINE, 0, 0, "Show inlined functions (needs debug information)", 0},
	{"lines", KEY_LINES, 0, 0, "Count source lines, not whole functions", 0},
	{"invert", KEY_INVERT, 0, 0, "In callgraph, folded and svg, put leaves first", 0},
	{0},
};

static const char manual[] =
	"Show where a profile's samples fell. FILE is " DEFAULT_PROFILE " by default, or a log "
	"from FreeBSD's pmcstat, or - for standard input.\v"
	"Examples:\n"
	"  bareprof report\n"
	"  bareprof report --function malloc        its callers and callees\n"
	"  bareprof report --format html -o profile.html\n"
	"  bareprof report --format callgraph --inline --time 1.5,2";

static const struct format *find_format(const char *name)
{
	const char *list = formats->name;

	for (const struct format *format = formats; format->name; format++) {
		if (strcmp(format->name, name) == 0)
			return format;
		if (format > formats)
			list = intern_format("%s, %s", list, format->name);
	}
	usage_error("there is no format '%s'; choose from %s", name, list);
}

static error_t parse(int key, char *text, struct argp_state *state)
{
	struct arguments *arguments = state->input;

	if (key == ARGP_KEY_INIT)
		state->child_inputs[0] = &arguments->reading;
	else if (key == 'f')
		arguments->format = find_format(text);
	else if (key == KEY_INLINE)
		arguments->reading.options.inlines = true;
	else if (key == KEY_LINES)
		arguments->reading.options.name_by_line = true;
	else if (key == KEY_INVERT)
		arguments->invert = true;
	else if (key == ARGP_KEY_ARG && !state->arg_num)
		arguments->path = text;
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

static char *list_formats(int key, const char *text, void *input)
{
	const char *list = "Formats:\n";

	(void)input;
	if (key != ARGP_KEY_HELP_POST_DOC)
		return (char *)text;
	for (const struct format *format = formats; format->name; format++)
		list = intern_format("%s  %-12s %s\n", list, format->name, format->description);
	return format_text("%s\n%s", list, text);
}

static void refuse_unused_options(const struct arguments *arguments)
{
	const struct format *format = arguments->format;
	const struct reading *reading = &arguments->reading;
	bool has_frames = !(format->flags & (FORMAT_READS_ITSELF | FORMAT_NO_FUNCTIONS));
	bool is_tree = format->flags & FORMAT_TREE;
	const struct {
		const char *name;
		bool is_given, is_used;
	} uses[] = {
		{"invert", arguments->invert, is_tree},
		{"percent-limit", reading->percent_limit >= 0,
		 is_tree || format->percent_limit > 0},
		{"inline", reading->options.inlines, has_frames},
		{"lines", reading->options.name_by_line, has_frames},
		{"full-names", reading->options.full_names, !(format->flags & FORMAT_NO_FUNCTIONS)},
		{"root", reading->options.root != NULL, !(format->flags & FORMAT_NO_FILES)},
	};

	for (size_t i = 0; i < COUNT_OF(uses); i++)
		if (uses[i].is_given && !uses[i].is_used)
			fatal_with(STATUS_USAGE, "the format %s takes no --%s", format->name,
				   uses[i].name);
	if (format->flags & FORMAT_READS_ITSELF)
		reading_refuse_filters(reading, format->name);
}

/* Returns the format to write, which by default depends on what the profile holds. */
static const struct format *load(struct report *report, const struct arguments *arguments)
{
	uint32_t flags = arguments->format->flags;

	report->options.leaves_only = flags & FORMAT_LEAVES_ONLY;
	report->options.times_only = flags & FORMAT_TIMES;
	report->options.branches = flags & FORMAT_BRANCHES;
	report->options.full_names |= !!(flags & FORMAT_FULL_NAMES);
	report->options.sources = flags & FORMAT_SOURCES;
	report->profile = profile_load(report->path, &report->options);
	if (arguments->format == formats && profile_is_coverage(report->profile))
		return find_format("coverage");
	report->event = reading_event(&arguments->reading, report->profile);
	if (flags & FORMAT_BARE || arguments->reading.output)
		summary_warn(report->profile);
	return arguments->format;
}

int report_main(int argc, char **argv)
{
	static const struct argp argp = {options,          parse,        "[FILE]", manual,
					 reading_children, list_formats, NULL};
	struct arguments arguments = {READING_DEFAULTS, formats, DEFAULT_PROFILE, false};
	struct reading *reading = &arguments.reading;

	argp_parse(&argp, argc, argv, 0, NULL, &arguments);
	refuse_unused_options(&arguments);
	struct report report = {
		.path = arguments.path,
		.options = reading->options,
		.all_events = !reading->event,
		.percent_limit = reading_limit(reading, arguments.format->percent_limit),
		.invert = arguments.invert,
		.out = reading_open(reading),
	};
	if (arguments.format->flags & FORMAT_BINARY && isatty(fileno(report.out)))
		fatal_with(STATUS_USAGE, "%s is not text; name a file with -o",
			   arguments.format->name);
	if (reading->percent_limit < 0 && isatty(fileno(report.out)))
		report.row_limit = SCREEN_ROWS;
	if (!(arguments.format->flags & FORMAT_READS_ITSELF))
		arguments.format = load(&report, &arguments);
	refuse_unused_options(&arguments); /* the profile may have chosen another format */
	arguments.format->write(&report);
	reading_finish(reading, report.out);
	if (report.profile)
		profile_free(report.profile);
	return EXIT_SUCCESS;
}
