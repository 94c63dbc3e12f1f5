/* Instructions that are allowed to fault. */
#pragma once

#include "common/base.h"

/* Inline assembly: if `instruction` faults, execution resumes at the label `resume`. */
#define MAY_FAULT(instruction, resume) \
	"9: " instruction "\n.pushsection .fixups, \"a\"\n.quad 9b, " resume "\n.popsection\n"

/* Where to resume after a fault at `address`, or 0 if it was not allowed to. */
uint64_t fixup_find(uint64_t address);
