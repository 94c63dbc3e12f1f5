/* What every report says first: which machine made the profile, and what is missing from it. */
#pragma once

#include "tools/report/profile/profile.h"

/* These return an array (array.h) of interned lines, about the whole run or about one event. */
struct fact *summary_of_run(const struct profile *profile);
struct fact *summary_of_event(const struct profile *profile, uint32_t index);

/* Returns the lines about the run, followed by those about the event. */
struct fact *summary_of(const struct profile *profile, uint32_t event);

/* Returns only the line that describes the machine. */
const char *summary_machine(const struct profile *profile);

/* Prints the lines, each after `prefix`, and frees the array. */
void summary_print(FILE *out, const char *prefix, struct fact *lines);

/* Says on standard error if samples are missing. */
void summary_warn(const struct profile *profile);

/* Whether the log was read to its end, and the log reaches the end of the run. */
bool summary_is_complete(const struct profile *profile);

struct loss_count {
	const char *key, *phrase;
	uint64_t samples;
};

/* An array (array.h) with every cause of loss. */
struct loss_count *summary_losses(const struct profile *profile);

extern const struct fact chain_end_names[CHAIN_ENDS]; /* a key and a phrase for each */

/* Returns interned text such as "1.25 ms". */
const char *duration_text(uint64_t nanoseconds);
