/* Puts into words how a run ended. */
#include "tools/report/profile/profile.h"

const char *run_end_text(const struct run_facts *run)
{
	static const char *const ends[] = {
		[RUN_STOPPED] = "stopped on request",
		[RUN_TIMED_OUT] = "stopped at the time limit",
		[RUN_DEADLOCK] = "deadlock",
		[RUN_NO_MEMORY] = "out of memory",
		[RUN_CANNOT_EXECUTE] = "the program could not run",
		[RUN_FAILED] = "the run failed",
		[RUN_PANIC] = "kernel panic",
	};
	uint32_t end = run->trailer.end, status = run->trailer.status;

	if (!run->has_trailer || (end == RUN_EXITED && !status))
		return NULL;
	if (end == RUN_EXITED)
		return intern_format("exit status %u", status);
	if (end == RUN_KILLED)
		return run->fault ?: intern_format("signal %u", status);
	if (end == RUN_PANIC && run->fault)
		return intern_format("%s: %s", ends[end], run->fault);
	return end < COUNT_OF(ends) ? ends[end] : "for an unknown reason";
}
