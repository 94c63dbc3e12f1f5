/* Sets a real machine up for measuring, and reports the conditions that the runs then had. */
#pragma once

#include "common/plan.h"

/* On the boot CPU, once every CPU's PMU has been probed. */
void conditions_start(const struct plan *plan);

/* Logs and shows the conditions, and puts every CPU's settings back. */
void conditions_finish(const struct plan *plan);

/* For a panic, when the other CPUs cannot be asked: puts back this CPU's settings and the devices'.
 */
void conditions_abandon(void);
