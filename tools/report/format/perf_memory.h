/* Loads and stores in the terms of perf.data. */
#pragma once

#include "tools/report/profile/data.h"

/* The value of PERF_SAMPLE_DATA_SRC. `access` may be NULL. */
uint64_t perf_data_source(const struct access *access);

/* A mapping that perf must know, to name a data address. */
struct perf_data_mapping {
	uint64_t start, end, offset;
	uint64_t inode; /* not 0 if the mapping is shared */
	const char *name;
	uint64_t serial;
};

/* Returns false if the address is unknown, or lies in code, which perf has been told of. */
bool perf_data_mapping(struct profile *profile, uint32_t pid, uint64_t address,
		       struct perf_data_mapping *mapping);
