/* --image: a GRUB image that boots a run from USB, disk or CD, on BIOS and UEFI. */
#pragma once

#include "tools/bareprof/run/run.h"

/* Writes run->image, lists what it holds, and says how to use it. Any failure is fatal. */
void image_write(const struct invocation *run);
