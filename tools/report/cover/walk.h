/* Goes through the traced functions and their instructions. */
#pragma once

#include "tools/report/cover/coverage.h"
#include "tools/report/symbols/function_name.h"

struct covered_instruction {
	uint64_t address, count;
	bool is_conditional;
	uint64_t taken; /* if it is */
};

struct covered_function {
	const struct covered_file *file;
	struct symbol symbol;
	uint64_t calls; /* executions of its first instruction, less its own jumps there */
	struct covered_instruction *instructions; /* those in the ranges, but for padding */
};

typedef void function_visitor(void *context, const struct covered_function *function);

/* An array (array.h) of the functions' names, in the order of coverage_walk. */
struct function_name *coverage_names(const struct coverage *coverage, bool full);

/* Visits functions in order of address. A missing or changed file is fatal. */
void coverage_walk(const struct coverage *coverage, function_visitor *visit, void *context);
