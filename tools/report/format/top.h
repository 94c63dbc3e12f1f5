/* The table of functions, which the live view shares. */
#pragma once

#include "tools/report/profile/rows.h"

struct table_limits {
	double percent; /* rows whose total is smaller are left out */
	size_t rows;
};

/* Returns how many rows were left out. */
size_t print_function_table(FILE *out, const struct row *rows, uint64_t whole,
			    struct table_limits limits);
