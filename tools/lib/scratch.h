/* One temporary folder, and other programs that work in it. Any failure is fatal. */
#pragma once

#include "common/base.h"

/* The path of `name` in that folder, which is made at first use and removed at exit. */
const char *scratch_path(const char *name);

/*
 * Runs a program in that folder, with `input` as its standard input unless that is -1. Its messages
 * are shown only if it fails, and then with the Debian packages that it needs.
 */
void scratch_run(const char *const *arguments, int input, const char *packages);

/* Does the same, but returns whether the program succeeded, if it could be started at all. */
bool scratch_try(const char *const *arguments, int input, const char *packages);
