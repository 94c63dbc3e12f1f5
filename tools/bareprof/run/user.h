/* The option --user. */
#pragma once

#include "common/plan.h"

/* Sets the plan's user and group from the name of one of the host's users, or from UID[:GID]. */
void user_choose(struct plan *plan, const char *text);
