#include "tools/bareprof/run/rehearsal.h"

#include <math.h>
#include <stdlib.h>

#include "tools/bareprof/pack/served.h"
#include "tools/bareprof/run/connection.h"
#include "tools/bareprof/run/machine.h"
#include "tools/lib/host.h"
#include "tools/lib/interrupt.h"

#define MEMORY (8 * GIB) /* QEMU takes from the host only what the program touches */

/* It is a `stat` of no events, which keeps its input and sends no files back. */
static struct invocation rehearsal_of(const struct invocation *run)
{
	struct invocation rehearsal = {.plan = run->plan,
				       .machine = {.memory = MEMORY},
				       .arguments = run->arguments,
				       .program = run->program};
	struct plan *plan = &rehearsal.plan;

	plan->command = PLAN_STAT;
	plan->flags = PLAN_SERVED | PLAN_UNPACED | PLAN_EMULATED;
	plan->then = PLAN_THEN_EXIT;
	plan->cpus = plan->cpus ?: 1;
	plan->runs = 1;
	plan->warm_ups = plan->first_cpu = plan->branches = 0;
	plan->timeout_ns = 0;
	plan->uart = (struct plan_uart){0};
	machine_choose(&rehearsal.machine, "tcg");
	return rehearsal;
}

void rehearse(const struct invocation *run)
{
	if (!run->auto_files || run->plan.flags & PLAN_RING0)
		return;
	struct invocation rehearsal = rehearsal_of(run);
	struct input input = input_gather(false);
	struct connection connection = {.run = &rehearsal,
					.input = &input,
					.deadline = run->timeout > 0 ? seconds_now() + run->timeout
								     : INFINITY,
					.is_mute = true};

	say("rehearsing the program under QEMU, to see which files it reads");
	interrupt_catch();
	connection_open(&connection);
	connection_boot(&connection);
	struct receiver_status status = receiver_close(connection.receiver);
	int result = outcome_finish(&connection.outcome, &status);

	if (interrupt_signal())
		exit(STATUS_SIGNALLED + interrupt_signal());
	if (!status.has_trailer || status.trailer.end == RUN_PANIC ||
	    status.trailer.end == RUN_FAILED)
		fatal("the rehearsal failed; name the program's files with --file instead");
	if (connection.stop)
		say("the time-out stopped the rehearsal, so files that are read later are not "
		    "packed");
	else if (result)
		say("the rehearsal ended with status %d, so files may be missing", result);
	served_pack();
}
