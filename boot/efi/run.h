/*
 * Lends the whole machine to the kernel, and takes it back. The firmware's boot services stay
 * alive, and work again afterwards. After a run, end with ResetSystem and never start an operating
 * system: the firmware does not know that its other CPUs have been reset.
 */
#pragma once

#include "boot/loader.h"

struct bytes {
	void *data;
	size_t size;
};

struct run_request {
	struct bytes kernel; /* the contents of kernel.elf32 */
	struct bytes plan;   /* in memory from pages_allocate; the kernel may write to it */
	bool may_use_uart;   /* whether the kernel also sends the stream live */
};

struct run_result {
	struct bytes stream; /* lasts until the next run; empty if the kernel refused the plan */
	uint64_t lost;       /* the bytes at the stream's end that did not fit in memory */
	struct loader_uart uart;
};

/*
 * Runs a plan, and returns when the kernel has ended or panicked. It may be called any number of
 * times, at TPL_APPLICATION. Returns NULL, or why the kernel could not be started. No timer or
 * event of the firmware fires meanwhile.
 */
const char *run_plan(const struct run_request *request, struct run_result *result);
