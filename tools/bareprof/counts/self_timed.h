/* Finds the counts that say nothing of speed, because the program works for a set time. */
#pragma once

#include <jansson.h>

/* Sets "self_timed" in each such total and region, judging by their "fast_clock" counts. */
void self_timed_mark(json_t *document);
