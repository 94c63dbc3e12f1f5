/* One deadline, on the firmware's clock. */
#pragma once

#include "common/base.h"

void deadline_set(uint64_t milliseconds);

/* Returns true once, when the deadline has passed. */
bool deadline_has_passed(void);

/* Lets the CPU rest until the firmware's next timer tick. The deadline is not changed. */
void sleep_briefly(void);
