/* Gathers the results that a benchmark harness prints in each run of `stat --vary`. */
#pragma once

#include "tools/bareprof/counts/functions.h"

struct benchmarks;

/* In the sampled run, a benchmark gets the samples of the timed loop just before its result. */
struct benchmarks *benchmarks_open(struct functions *functions);
void benchmarks_note(struct benchmarks *benchmarks, const struct note_output *note, size_t size);

/* Gives the document its "benchmarks", if there were any, and frees. */
void benchmarks_close(struct benchmarks *benchmarks, json_t *document);
