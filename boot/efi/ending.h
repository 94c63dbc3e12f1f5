/* What the loader says and does after the last run of a boot. */
#pragma once

#include <efi.h>

#include "boot/efi/run.h"
#include "common/plan.h"

struct ending {
	enum plan_then then;
	bool has_failed; /* some results are lost, and only the screen says why */
	struct run_result last;
};

/* Keeps a line for the end, because each run clears the screen. The format is that of Print. */
void ending_note(const CHAR16 *format, ...);

_Noreturn void ending_carry_out(const struct ending *ending);
