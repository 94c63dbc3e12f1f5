/* Page colouring: memory that can be filled from end to end without sweeping the whole of L2. */
#pragma once

#include "common/base.h"

/*
 * Like boot_alloc_uncleared, but neighbouring pages fall in the same sets of a physically indexed
 * cache. A writer that goes through them in order mostly evicts its own lines.
 */
void *boot_alloc_by_colour(size_t size);
