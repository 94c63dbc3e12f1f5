/* --auto-files, for machines that cannot ask the host for files. */
#pragma once

#include "tools/bareprof/run/run.h"

/*
 * With --auto-files, runs the program once under QEMU, unseen, and packs the files that it used.
 * Call it after run_prepare, and before standard input is gathered.
 */
void rehearse(const struct invocation *run);
