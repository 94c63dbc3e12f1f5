/* A sample's branch records. For NMI. */
#pragma once

#include "drivers/pmc/pmc.h"

/* Like pmc_branches, but only those taken since the profiler last ran on this CPU. */
uint8_t branches_take(struct pmc *pmc, struct branch *branches);
