/* The totals of counted events. */
#pragma once

#include "common/note.h"

/* After a pass: logs each count overall, by CPU and by region. `common` has the shared fields. */
void counts_log(struct note_count common);
