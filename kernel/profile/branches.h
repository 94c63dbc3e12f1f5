/* Makes a sample's PART_BRANCHES from the LBR. It is called in NMI. */
#pragma once

#include "drivers/pmc/pmc.h"

/* Adds the branches taken since the profiler last ran on this CPU, if there are any. */
void branches_add(struct pmc *pmc, struct sample *sample);
