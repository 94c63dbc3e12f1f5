/* The formats for a profile from `bareprof cover`. Each of them reads the file itself. */
#pragma once

#include "tools/report/cover/coverage.h"
#include "tools/report/format/format.h"

void write_coverage(const struct report *report);
void write_lcov(const struct report *report);
void write_edges(const struct report *report);
void write_trace(const struct report *report);
void write_umka(const struct report *report);

/* Prints the totals with which write_coverage begins. */
void print_coverage_totals(FILE *out, const struct coverage *coverage);
