/* Finishing a profile that was just written. */
#pragma once

#include <stdio.h>

/*
 * Appends the names of the functions that the profile touches, and prints its backtraces on
 * standard error. `file` comes from output_open and has no CLOSELOG yet; it is left at its end.
 * Does nothing if `file` cannot be read back, as with a pipe.
 */
void embed_symbols(FILE *file);
