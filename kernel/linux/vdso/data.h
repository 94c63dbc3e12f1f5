/* The page that the kernel maps directly below the vDSO. It never changes during a run. */
#pragma once

#include "common/base.h"

struct vdso_data {
	uint64_t start_tsc;
	uint64_t multiplier;  /* see tsc_multiplier */
	int64_t wall_seconds; /* at start_tsc */
};
