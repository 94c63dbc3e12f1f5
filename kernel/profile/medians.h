/* Shows on the screen each count's median over the runs, for a machine that has no link. */
#pragma once

#include "common/note.h"

/* Between runs. Takes an event's total, or its count in a region. `event` indexes the session's. */
void medians_add(uint64_t event, const struct note_count *note);

void medians_show(void);
