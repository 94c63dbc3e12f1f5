/* bareprof top: shows the hottest functions of a program while it runs. */
#include "tools/report/format/top.h"
#include "tools/lib/grouped.h"

#include <signal.h>
#include <string.h>

#include "tools/bareprof/commands.h"
#include "tools/bareprof/receive/source.h"
#include "tools/bareprof/run/progress.h"
#include "tools/bareprof/run/sampling.h"
#include "tools/lib/values.h"
#include "tools/report/format/format.h"
#include "tools/report/format/summary.h"

#define TICKS_PER_VIEW 2
#define LIVE_ROWS      20

enum {
	KEY_DEVICE = 1024,
	KEY_BAUD,
	KEY_ROOT
};

/* A function's weights: its totals at the last view, and their decaying recent part. */
struct history {
	uint64_t self, total;
	uint64_t recent_self, recent_total;
};

struct live {
	struct sampling sampling;
	struct source_options source;
	struct profile_options options;
	const char *output;

	struct profile *profile;
	struct history *history; /* for each function */
	char *view;
	uint64_t seen; /* samples at the last view */
	uint32_t event, ticks;
};

static const struct argp_option options[] = {
	{"output", 'o', "FILE", .doc = "Also keep the profile in FILE"},
	{"device", KEY_DEVICE, "SOURCE",
	 .doc = "Run nothing, and follow a serial device, a pipe or -"},
	{"baud", KEY_BAUD, "N", .doc = "The speed of that device (default: 115200)"},
	{"root", KEY_ROOT, "DIR", .doc = "Look for binaries and debug files in DIR first"},
	{0},
};

static const char usage[] = "-- PROGRAM [ARG...]\n--device SOURCE";
static const char manual[] =
	"Show the hottest functions of the last few seconds while a program runs, here or on a "
	"machine that was booted from an image. The whole run's table follows at its end.\v"
	"Examples:\n"
	"  bareprof top -- xz -k data\n"
	"  bareprof top --device /dev/ttyUSB0 -o bareprof.pmclog";

static error_t parse(int key, char *text, struct argp_state *state)
{
	struct live *live = state->input;

	if (key == ARGP_KEY_INIT && live->sampling.run)
		state->child_inputs[0] = &live->sampling;
	else if (key == 'o')
		live->output = text;
	else if (key == KEY_DEVICE)
		live->source.name = text;
	else if (key == KEY_BAUD)
		live->source.baud = parse_baud(text);
	else if (key == KEY_ROOT)
		live->options.root = text;
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

/* Each view keeps three quarters of the one before. Returns the sum of the self weights. */
static uint64_t make_recent(struct live *live, struct row *rows)
{
	uint64_t whole = 0;

	while (arrlenu(live->history) < arrlenu(live->profile->functions))
		arrput(live->history, (struct history){0});
	ARRAY_FOREACH(row, rows) {
		struct history *old = &live->history[row->function - live->profile->functions];

		*old = (struct history){row->self.weight, row->total.weight,
					old->recent_self * 3 / 4 + row->self.weight - old->self,
					old->recent_total * 3 / 4 + row->total.weight - old->total};
		row->self.weight = old->recent_self;
		row->total.weight = old->recent_total;
		whole += row->self.weight;
	}
	rows_sort(rows);
	return whole;
}

static char *make_view(struct live *live)
{
	const struct sampled_event *event = &live->profile->events[live->event];
	struct row *rows = profile_rows(live->profile, live->event);
	uint64_t whole = make_recent(live, rows);
	char *text;
	size_t size;
	FILE *page = open_memstream(&text, &size);

	if (!page)
		fatal("out of memory");
	fprintf(page, "%s samples of %s on %s\n", grouped(event->total.samples).text, event->name,
		summary_machine(live->profile));
	print_function_table(page, rows, whole, (struct table_limits){.rows = LIVE_ROWS});
	fclose(page);
	arrfree(rows);
	return text;
}

/* The view shows the first event that had samples, and is not redrawn while none arrive. */
static void refresh(void *context)
{
	struct live *live = context;

	if (live->ticks++ % TICKS_PER_VIEW || !live->profile->stacks)
		return;
	progress_clear();
	profile_resolve(live->profile);
	if (!live->view)
		live->event = profile_event(live->profile, NULL);
	if (live->profile->events[live->event].total.samples > live->seen) {
		live->seen = live->profile->events[live->event].total.samples;
		free(live->view);
		live->view = make_view(live);
	}
	progress_show_page(live->view);
}

static void take_record(void *context, const struct pmclog_header *record)
{
	profile_add(((struct live *)context)->profile, record);
}

static int watch_run(struct live *live, int argc, char **argv)
{
	static const struct argp_child children[] = {{.argp = &sampling_argp}, {0}};
	static const struct argp argp = {options, parse, usage, manual, children, NULL, NULL};
	struct invocation run;

	live->sampling.run = &run;
	run_parse(&run, PLAN_RECORD, &argp, live, argc, argv);
	sampling_finish(&live->sampling);
	live->sampling.run = NULL;
	if (run.image || live->source.name || live->source.baud)
		usage_error(
			"top either runs a program here or, with --device, follows one elsewhere");
	live->profile = profile_new(&live->options);
	run.output = live->output;
	run.hooks = (struct run_hooks){.context = live, .record = take_record, .tick = refresh};
	return run_execute(&run);
}

static void tick_source(void *context, const struct receiver_status *status)
{
	(void)status;
	refresh(context);
}

static int watch_device(struct live *live, int argc, char **argv)
{
	static const struct argp argp = {options, parse, usage, manual, NULL, NULL, NULL};

	argp_err_exit_status = STATUS_USAGE;
	set_fatal_status(EXIT_FAILURE);
	argp_parse(&argp, argc, argv, 0, NULL, live);
	if (!live->source.name)
		usage_error("--device needs a SOURCE");
	live->profile = profile_new(&live->options);
	live->source = (struct source_options){.name = live->source.name,
					       .baud = live->source.baud ?: SOURCE_DEFAULT_BAUD,
					       .context = live,
					       .tick = tick_source};
	signal(SIGPIPE, SIG_IGN);

	struct source *source = source_open(&live->source);
	struct receiver *receiver =
		receiver_open(&(struct receiver_options){.profile = live->output,
							 .context = live,
							 .on_record = take_record,
							 .on_message = progress_make_way});
	bool drained = source_drain(source, receiver);
	progress_clear();
	struct receiver_status status = receiver_close(receiver);
	return drained && status.has_trailer && !status.failed ? EXIT_SUCCESS : EXIT_FAILURE;
}

static bool names_device(int argc, char **argv)
{
	for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++)
		if (strncmp(argv[i], "--device", strlen("--device")) == 0)
			return true;
	return false;
}

/* Standard output is the program's, so the table goes with bareprof's messages. */
int top_main(int argc, char **argv)
{
	struct live live = {0};
	int status = names_device(argc, argv) ? watch_device(&live, argc, argv)
					      : watch_run(&live, argc, argv);

	profile_resolve(live.profile);
	if (live.profile->stacks)
		write_top(&(struct report){.profile = live.profile,
					   .event = profile_event(live.profile, NULL),
					   .all_events = true,
					   .row_limit = SCREEN_ROWS,
					   .out = stderr});
	profile_free(live.profile);
	arrfree(live.history);
	free(live.view);
	return status;
}
