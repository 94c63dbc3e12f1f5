/* The totals of counted events. */
#pragma once

#include "common/note.h"

/*
 * After a run: logs each count, overall, by CPU and by region. `common` has the fields they share.
 */
void counts_log(struct note_count common);
