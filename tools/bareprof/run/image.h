/* --image: a GRUB image that boots a run from USB, disk or CD, on BIOS and UEFI. */
#pragma once

#include "tools/bareprof/pack/input.h"
#include "tools/bareprof/run/run.h"

/* Writes run->image, lists what it holds, and says how to use it. Any failure is fatal. */
void image_write(const struct invocation *run);

/* Whether the value of --image is a folder. It is fatal if it cannot be a regular file either. */
bool image_is_folder(const char *path);

/* Packs the scratch folder's loader and runs into its file "fat", and returns that file's size. */
uint64_t image_make_partition(uint64_t contents);

/* Reads all of standard input, since a real machine cannot ask for it later. */
struct input image_gather_input(const struct invocation *run);
