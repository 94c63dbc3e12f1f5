/* bareprof record: runs a program, samples it, and writes a profile. */

#include "tools/bareprof/commands.h"
#include "tools/bareprof/reading.h"
#include "tools/bareprof/run/sampling.h"
#include "tools/lib/values.h"

static const struct argp_option options[] = {
	{"output", 'o', "FILE", .doc = "Write the profile here (default: " DEFAULT_PROFILE ")"},
	{0},
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	struct sampling *sampling = state->input;

	if (key == ARGP_KEY_INIT)
		state->child_inputs[0] = sampling;
	else if (key == 'o')
		sampling->run->output = value;
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

static const struct argp syntax = {
	options,
	parse_option,
	"-- PROGRAM [ARG...]",
	"Run PROGRAM on bareprof's kernel, and sample it with call chains.\v"
	"Examples:\n"
	"  bareprof record -- xz -k data\n"
	"  bareprof record -b -e branches:u -c 100000 -- ./program\n"
	"  bareprof record --smp 4 -- python3 script.py\n"
	"  bareprof record --image run.iso -- ./program",
	.children = (const struct argp_child[]){{.argp = &sampling_argp}, {0}},
};

/* A serial capture stays live. So does a program in ring 0, which may reset the machine. */
static bool samples_can_wait(uint64_t flags)
{
	return flags & PLAN_HOLD || (flags & PLAN_UNPACED && !(flags & PLAN_RING0));
}

int record_main(int argc, char **argv)
{
	struct invocation run;
	struct sampling sampling = {.run = &run};

	run_parse(&run, PLAN_RECORD, &syntax, &sampling, argc, argv);
	sampling_finish(&sampling);
	if (run.image && run.output)
		usage_error("--image runs nothing here; give -o to 'bareprof decode' instead");
	if (!run.output)
		run.output = DEFAULT_PROFILE;
	if (samples_can_wait(run.plan.flags))
		run.plan.flags |= PLAN_POSTPONE;
	return run_execute(&run);
}
