/* Carries out a run, booting again where files or input were missing, and finds its exit status. */
#include <errno.h>
#include <math.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "tools/bareprof/events/events.h"
#include "tools/bareprof/pack/program.h"
#include "tools/bareprof/run/connection.h"
#include "tools/bareprof/run/image.h"
#include "tools/bareprof/run/kvm.h"
#include "tools/lib/claims.h"
#include "tools/lib/host.h"
#include "tools/lib/intern.h"
#include "tools/lib/interrupt.h"
#include "tools/lib/system.h"

#define MAX_TENTATIVE_BOOTS 200

/*
 * Programs miss most files as they start, so --auto-files cuts boots short until the start misses
 * none. The limit is on the guest's clock, so that the same files are packed every time.
 */
#define START_UP_NS (2 * NS_PER_SECOND)

void run_prepare(struct invocation *run)
{
	if (run->program || !plan_runs_program(&run->plan))
		return;
	const struct program *program = program_pack(run->arguments, run->plan.flags & PLAN_RING0);
	run->program = run->plan.flags & PLAN_RING0 ? program->executable : program->path;
	run->executable = program->executable;
	run->libraries = program->libraries;
}

static double deadline_of(const struct invocation *run)
{
	return run->timeout > 0 ? seconds_now() + run->timeout : INFINITY;
}

/*
 * Whether the boot may have to be repeated, and so must print nothing yet. Piped input that comes
 * late is quicker to pack for a new boot than to send, but a live view cannot wait for that.
 */
static bool may_repeat(const struct invocation *run, const struct input *input)
{
	return run->auto_files ||
	       (input->kind == PLAN_INPUT_STREAM && !isatty(STDIN_FILENO) && !run->hooks.tick);
}

/* Packs what a tentative boot lacked. Returns whether to boot again. */
static bool prepare_repeat(struct connection *trial, const struct receiver_status *status)
{
	if (trial->stop == STOP_INPUT && trial->run->plan.command == PLAN_STAT &&
	    !input_gather_rest(trial->input, trial->deadline))
		trial->stop = interrupt_signal() ? STOP_SIGNAL : STOP_TIMEOUT;
	if (trial->stop == STOP_INPUT)
		return true;
	if (!trial->run->auto_files || (trial->stop && trial->stop != STOP_TIMEOUT))
		return false;
	if (missed_pack(&trial->outcome.missed))
		return true;
	/* Even a limit that is not reached changes what the kernel executes, and so the counts. */
	bool is_skewed = trial->run->plan.command == PLAN_STAT && trial->run->plan.timeout_ns;

	trial->run->plan.timeout_ns = 0;
	return !trial->stop && status->has_trailer &&
	       (is_skewed || status->trailer.end == RUN_TIMED_OUT);
}

/* Boots silently until nothing is missing, and then replays the last boot's stream to the user. */
static void boot_until_complete(struct connection *connection)
{
	struct invocation *run = connection->run;
	bool shows_early = !run->auto_files && run->plan.command != PLAN_STAT;
	bool again = true;

	run->plan.timeout_ns = run->auto_files ? START_UP_NS : 0;
	for (int boots = 1; again; boots++) {
		struct connection trial = {.run = run,
					   .input = connection->input,
					   .copy = fdopen(memory_file(), "w+"),
					   .deadline = run->auto_files ? deadline_of(run)
								       : connection->deadline,
					   .tentative = true,
					   .successor = shows_early ? connection : NULL};

		if (!trial.copy)
			fatal("cannot make a file in memory: %s", strerror(errno));
		if (boots == MAX_TENTATIVE_BOOTS)
			run->plan.timeout_ns = 0;
		connection_open(&trial);
		connection_boot(&trial);
		struct receiver_status status = receiver_close(trial.receiver);
		again = !trial.is_handed_over && boots < MAX_TENTATIVE_BOOTS &&
			prepare_repeat(&trial, &status);
		missed_free(&trial.outcome.missed);
		if (!again && !trial.is_handed_over)
			connection_hand_over(&trial, connection);
		fclose(trial.copy);
	}
}

static int finish(struct connection *connection)
{
	struct invocation *run = connection->run;
	struct receiver_status status = receiver_close(connection->receiver);
	bool stopped = !status.has_trailer || status.trailer.end == RUN_STOPPED;

	run->complete = status.has_trailer;
	run->trailer = status.trailer;
	run->saved = status.saved;
	missed_report_paths(&connection->outcome.missed, run->auto_files);
	if (stopped && connection->stop == STOP_TIMEOUT)
		say("the run was stopped by the time-out of %g s", run->timeout);
	if (stopped && connection->stop == STOP_SIGNAL)
		say("the run was stopped by SIG%s", sigabbrev_np(interrupt_signal()));
	int result = outcome_finish(&connection->outcome, &status);
	if (connection->copy)
		output_close(connection->copy, false);
	if (status.failed)
		return STATUS_FAILED;
	if (status.output_closed && plan_runs_program(&run->plan))
		return STATUS_SIGNALLED + SIGPIPE;
	if (stopped && connection->stop == STOP_SIGNAL)
		return STATUS_SIGNALLED + interrupt_signal();
	return stopped && connection->stop == STOP_TIMEOUT ? STATUS_TIMED_OUT : result;
}

/* An event that the emulated PMU does not model would read as a false zero. */
static void check_modelled(const struct invocation *run)
{
	for (const struct event *event = run->events; event < run->events + run->event_count;
	     event++) {
		const char *problem = events_unmodelled(event, run->machine.model);

		if (problem)
			fatal("%s: %s", event->name, problem);
	}
}

/* The emulated PMU writes its totals through a descriptor, like any other output of the run. */
static FILE *open_stats(struct machine *machine)
{
	if (!machine->stats)
		return NULL;
	FILE *stream = output_open(machine->stats);

	machine->stats = intern_format("/proc/self/fd/%d", fileno(stream));
	return stream;
}

static int run_in_qemu(struct invocation *run)
{
	struct input input = {.kind = PLAN_INPUT_NULL};
	struct connection connection = {.run = run, .input = &input};

	if (run->machine.kind == MACHINE_KVM)
		kvm_check(run);
	if (run->machine.kind == MACHINE_VPMU)
		check_modelled(run);
	if (plan_runs_program(&run->plan))
		input = input_gather(run->plan.command != PLAN_STAT);
	interrupt_catch();
	connection.copy = run->capture ? output_open(run->capture) : NULL;
	FILE *stats = open_stats(&run->machine);
	connection.deadline = deadline_of(run);
	connection_open(&connection);
	if (may_repeat(run, &input))
		boot_until_complete(&connection);
	else
		connection_boot(&connection);
	int status = finish(&connection);

	if (stats)
		output_close(stats, false);
	return status;
}

int run_execute(struct invocation *run)
{
	run_prepare(run);
	if (plan_runs_program(&run->plan))
		claim_input("-");
	if (run->image) {
		image_write(run);
		return 0;
	}
	int status = run_in_qemu(run);
	return plan_runs_program(&run->plan) ? status : status != 0;
}

int run_execute_selftest(struct invocation *run, struct selftest_details *details)
{
	if (run->machine.kind == MACHINE_VPMU)
		details->unmodelled = events_unmodelled_generics();
	run->details = details;
	run->details_size = sizeof(*details);
	return run_execute(run);
}
