/* Writes the files of common/stick.h. `top` is the top folder of a volume. Any failure is fatal. */
#pragma once

#include "tools/bareprof/pack/input.h"
#include "tools/bareprof/run/run.h"

/*
 * Makes bareprof's folder and puts the loader in it. The loader also becomes the one that firmware
 * starts by default, unless the volume belongs to another system. Returns whether it did.
 */
bool stick_install_loader(const char *top);

/* Copies one of bareprof's own parts to `path`, where it appears whole or not at all. */
void stick_copy_part(const char *part, const char *path);

/* Adds a run after those that are there, and returns its number. */
unsigned stick_add_run(const char *top, const struct invocation *run, const struct input *input);

/* The path of a run's STICK_KERNEL or STICK_PLAN. */
const char *stick_run_path(const char *top, unsigned number, const char *suffix);
