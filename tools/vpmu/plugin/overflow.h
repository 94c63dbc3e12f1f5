/*
 * Stops a CPU at the instruction that makes the counter of a modelled event overflow.
 *
 * The PMI for a miss, a mispredict, or for a cycle in which an instruction was waiting to retire,
 * comes before that instruction, so that samples point at it. The instruction then runs again, and
 * is not stopped twice.
 */
#pragma once

#include "tools/vpmu/plugin/timing.h"

/* Fills in the events that are not architectural, since the last call. */
void overflow_report(struct timing *timing, uint64_t events[EVENT_NONE]);
void overflow_allow(struct timing *timing, const int64_t room[EVENT_NONE]);
/* The endings of blocks that overflow_check_block() must see. */
unsigned overflow_watched_endings(const struct timing *timing);
/* Whether a counter has overflowed, or will have by `time`. */
bool overflow_is_due(struct timing *timing, uint64_t time);
/* Charges the current block and fetches the next. Returns only if that one may run as it is. */
void overflow_check_block(struct cpu *cpu, struct block *block, void *host_address);
