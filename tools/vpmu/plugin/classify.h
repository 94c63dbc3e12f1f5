/* Sorts x86 instructions into the few classes that the PMU cares about. */
#pragma once

#include "tools/vpmu/pmu/pmu.h"

/* The first classes are the values of enum branch_kind. */
enum instruction_class {
	CLASS_SOFTWARE_INTERRUPT = BRANCH_KINDS,
	CLASS_REPEATED, /* a string instruction with REP */
	CLASS_CPUID,
	CLASS_RDMSR,
	CLASS_WRMSR,
	CLASS_RDPMC,
	CLASS_PLAIN,
};

/* `bytes` is one whole instruction, in any mode. */
enum instruction_class classify(const uint8_t *bytes, size_t size);
