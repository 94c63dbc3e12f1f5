/* Carries out a run, and finds its exit status. */
#include <math.h>
#include <signal.h>
#include <string.h>

#include "tools/bareprof/events/events.h"
#include "tools/bareprof/pack/program.h"
#include "tools/bareprof/run/connection.h"
#include "tools/bareprof/run/image.h"
#include "tools/bareprof/run/kvm.h"
#include "tools/bareprof/run/machine.h"
#include "tools/bareprof/run/rehearsal.h"
#include "tools/bareprof/run/remote.h"
#include "tools/lib/claims.h"
#include "tools/lib/host.h"
#include "tools/lib/intern.h"
#include "tools/lib/interrupt.h"
#include "tools/lib/system.h"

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

static int finish(struct connection *connection)
{
	struct invocation *run = connection->run;
	struct receiver_status status = receiver_close(connection->receiver);
	bool stopped = !status.has_trailer || status.trailer.end == RUN_STOPPED;

	run->complete = status.has_trailer;
	run->trailer = status.trailer;
	run->saved = status.saved;
	if (run->packed_only || run->machine.kind == MACHINE_TARGET)
		missed_report_paths(&connection->outcome.missed);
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
	if (plan_runs_program(&run->plan) && !(run->plan.flags & PLAN_RING0))
		run->plan.flags |= PLAN_SERVED;
	interrupt_catch();
	connection.copy = run->capture ? output_open(run->capture) : NULL;
	FILE *stats = open_stats(&run->machine);
	connection.deadline = deadline_of(run);
	connection_open(&connection);
	connection_boot(&connection);
	int status = finish(&connection);

	if (stats)
		output_close(stats, false);
	return status;
}

static int run_on_target(struct invocation *run)
{
	rehearse(run);
	struct input input = image_gather_input(run);
	struct connection connection = {.run = run, .input = &input};

	interrupt_catch();
	connection.copy = run->capture ? output_open(run->capture) : NULL;
	connection_open(&connection);
	remote_run(&connection);
	return finish(&connection);
}

int run_execute(struct invocation *run)
{
	run_prepare(run);
	if (plan_runs_program(&run->plan))
		claim_input("-");
	if (run->image) {
		rehearse(run);
		image_write(run);
		return 0;
	}
	int status = run->machine.kind == MACHINE_TARGET ? run_on_target(run) : run_in_qemu(run);
	return plan_runs_program(&run->plan) ? status : status != 0;
}

int run_execute_selftest(struct invocation *run, struct selftest_details *details)
{
	if (run->machine.kind == MACHINE_VPMU && !machine_is_modelled(&run->machine))
		details->unmodelled = events_unmodelled_generics();
	run->details = details;
	run->details_size = sizeof(*details);
	return run_execute(run);
}
