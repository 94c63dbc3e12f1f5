/* bareprof decode: a serial stream, live or captured, becomes a profile or results. */
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>

#include "tools/bareprof/commands.h"
#include "tools/bareprof/counts/counts.h"
#include "tools/bareprof/counts/results.h"
#include "tools/bareprof/reading.h"
#include "tools/bareprof/receive/source.h"
#include "tools/bareprof/receive/stick_results.h"
#include "tools/bareprof/run/outcome.h"
#include "tools/bareprof/run/progress.h"
#include "tools/lib/host.h"
#include "tools/lib/system.h"
#include "tools/lib/values.h"

#define RATE_SECONDS 2 /* how long to measure the rate before estimating the time left */

enum key {
	KEY_BAUD = 0x100,
	KEY_TIMEOUT,
};

struct decoding {
	struct source_options source;
	const char *output; /* NULL unless the user named it */
	struct results results;
	bool failed; /* whether the last boot's run failed */

	/* The current boot. */
	struct outcome outcome;
	struct counts *counts;
	double queued_since; /* when the machine last began to have a queue */
	uint64_t bytes_then;
};

static const struct argp_option options[] = {
	{"output", 'o', "FILE",
	 .doc = "Write the profile (default: " DEFAULT_PROFILE ") or the counts to FILE"},
	{"baud", KEY_BAUD, "N", .doc = "The speed of a serial device (default: 115200)"},
	{"timeout", KEY_TIMEOUT, "SECONDS", .doc = "Fail if the stream has not ended by then"},
	{0},
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	struct decoding *decoding = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &decoding->results;
		return 0;
	case 'o':
		decoding->output = value;
		return 0;
	case KEY_BAUD:
		decoding->source.baud = parse_baud(value);
		return 0;
	case KEY_TIMEOUT:
		decoding->source.timeout = parse_seconds("--timeout", value);
		return 0;
	case ARGP_KEY_ARG:
		if (decoding->source.name)
			usage_error("decode takes one SOURCE, but '%s' is a second", value);
		decoding->source.name = value;
		return 0;
	case ARGP_KEY_NO_ARGS:
		usage_error(
			"decode needs a SOURCE: a stick, a capture file, a serial device, or -");
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp syntax = {
	options,
	parse_option,
	"SOURCE",
	"Decode what a machine saved on its stick or sends over its serial port. SOURCE is a "
	"stick (its device, image or mounted folder), a capture file, a serial "
	"device, or - for standard input. The status is 0 only if the last run in it ended well.\v"
	"Examples:\n"
	"  bareprof decode /media/BAREPROF && bareprof report\n"
	"  bareprof decode /dev/ttyUSB0 && bareprof report\n"
	"  bareprof decode minicom.cap -o server.pmclog\n"
	"  bareprof decode /dev/ttyS0 --baud 57600 --timeout 10m --json -o counts.json",
	.children = (const struct argp_child[]){{.argp = &results_argp}, {0}},
};

static void on_record(void *context, const struct pmclog_header *record)
{
	counts_record(((struct decoding *)context)->counts, record);
}

static void on_note(void *context, enum note_kind kind, const void *payload, size_t size)
{
	struct decoding *decoding = context;

	outcome_note(&decoding->outcome, kind, payload, size);
	counts_note(decoding->counts, kind, payload, size);
}

static void show_progress(void *context, const struct receiver_status *status)
{
	struct decoding *decoding = context;
	double seconds = seconds_now() - decoding->queued_since;
	char rest[64] = "";

	if (!status->queued) {
		decoding->queued_since = seconds_now();
		decoding->bytes_then = status->bytes;
	} else if (seconds > RATE_SECONDS && status->bytes > decoding->bytes_then) {
		double rate = (double)(status->bytes - decoding->bytes_then) / seconds;

		snprintf(rest, sizeof(rest), ", %" PRIu64 " KiB to come in %.0f s",
			 status->queued / KIB, (double)status->queued / rate);
	}
	if (!status->started)
		progress_show("bareprof: waiting for the machine, %" PRIu64 " other bytes so far",
			      status->bytes);
	else
		progress_show("bareprof: %" PRIu64 " KiB, %" PRIu64 " samples%s%s",
			      status->bytes / KIB, status->samples, rest,
			      status->awaits_repeat ? "; waiting for what was missed" : "");
}

/* Counts that may not be whole are shown, but never saved or judged. */
static bool deliver_counts(struct decoding *decoding, bool whole, const char *path)
{
	json_t *document = counts_close(decoding->counts);
	struct results results = decoding->results;

	decoding->counts = counts_open();
	results.path = decoding->output ? path : NULL;
	if (!document && (results.baseline || results.format != COUNTS_TABLE)) {
		say("the run has no counts; they come from an image made by 'bareprof stat'");
		return false;
	}
	if (document && !whole) {
		say("these counts are partial, and are neither saved nor compared");
		results = (struct results){.format = COUNTS_TABLE};
	}
	return results_deliver(&results, document) == 0;
}

/* A gap in the stream only costs a profile some samples, but it makes any other result wrong. */
static void on_end(void *context, const struct receiver_status *status, const char *profile)
{
	struct decoding *decoding = context;
	bool exited = status->has_trailer && status->trailer.end == RUN_EXITED;
	bool stopped = status->has_trailer && status->trailer.end == RUN_STOPPED;
	bool spoiled = status->gaps && !status->samples;

	progress_clear();
	int result = outcome_finish(&decoding->outcome, status);

	decoding->outcome = (struct outcome){0};
	if (!status->has_trailer)
		say("the stream stops before the end of the run");
	else if (stopped)
		say("the run was stopped on request");
	else if (exited && result)
		say("the run ended with status %d", result);
	decoding->failed = !deliver_counts(decoding, exited && !status->gaps, profile) || result ||
			   spoiled || status->failed;
}

int decode_main(int argc, char **argv)
{
	struct decoding decoding = {.source = {.baud = SOURCE_DEFAULT_BAUD,
					       .context = &decoding,
					       .tick = show_progress}};

	argp_parse(&syntax, argc, argv, 0, NULL, &decoding);
	signal(SIGPIPE, SIG_IGN);
	decoding.counts = counts_open();
	struct stick_results stick = stick_results(decoding.source.name);

	decoding.source.name = stick.path;
	struct source *source = source_open(&decoding.source);
	struct receiver *receiver = receiver_open(&(struct receiver_options){
		.profile = decoding.output ? decoding.output : DEFAULT_PROFILE,
		.only_if_sampled = true,
		.context = &decoding,
		.on_record = on_record,
		.on_note = on_note,
		.on_message = progress_make_way,
		.on_end = on_end,
	});
	bool drained = source_drain(source, receiver);

	progress_clear();
	struct receiver_status status = receiver_close(receiver);

	json_decref(counts_close(decoding.counts));
	if (status.advice)
		say("%s", status.advice);
	else if (!status.started)
		say("nothing from bareprof's kernel in %" PRIu64 " bytes of input", status.bytes);
	return drained && status.started && !decoding.failed && !stick.lacks_last_run
		       ? EXIT_SUCCESS
		       : EXIT_FAILURE;
}
