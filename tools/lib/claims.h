/*
 * Keeps an output from replacing an input or another output. Each file is claimed where it is read
 * or written. Of two claims that conflict, the later one ends the process with the command's status
 * for wrong usage. Files are compared by identity, so links and other spellings make no difference.
 */
#pragma once

#include "common/base.h"

/* "-" is standard input. Anything but an existing regular file is ignored. */
void claim_input(const char *path);

/*
 * The file need not exist. A device or a pipe is ignored. The pointer identifies the claim, so
 * passing the same one again is no conflict.
 */
void claim_output(const char *path);

/* Whether `path` names an existing file that an output is to replace. */
bool is_claimed_output(const char *path);
