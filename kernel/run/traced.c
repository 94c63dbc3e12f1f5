/* Puts the branch tracer around every entry to the kernel and every return to the program. */
#include "kernel/cover/cover.h"
#include "kernel/run/program.h"

static struct program_kind untraced;

static void trap(struct trap_frame *frame)
{
	if (!cover_trap(frame))
		untraced.trap(frame);
}

/* The tracer changes the frame's flags, so the short way back through SYSRET is never taken. */
static bool traced_system_call(struct trap_frame *frame)
{
	cover_trap(frame);
	if (untraced.system_call(frame))
		program_return(current_task());
	return false;
}

static void prepare_return(struct trap_frame *frame)
{
	untraced.prepare_return(frame);
	cover_return(frame);
}

struct program_kind traced_program(const struct program_kind *kind)
{
	struct program_kind traced = untraced = *kind;

	traced.trap = trap;
	traced.system_call = traced_system_call;
	traced.prepare_return = prepare_return;
	return traced;
}
