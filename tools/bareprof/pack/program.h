/* Finds the program, and packs it with all that can be known to belong to it. */
#pragma once

#include "common/base.h"

struct program {
	char *path;             /* what the guest executes */
	const char *executable; /* the ELF file that this comes down to, through no link */
	const char **libraries; /* up to a NULL */
};

/* Exits with status 126 or 127 if `arguments[0]` cannot run. The result stays valid. */
const struct program *program_pack(char **arguments, bool ring0);
