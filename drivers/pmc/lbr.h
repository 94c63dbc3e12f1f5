/* What the LBR back ends have in common. */
#pragma once

#include "drivers/pmc/backend.h"
#include "drivers/pmc/lbr_format.h"
#include "drivers/pmc/registers.h"

void lbr_start(struct pmc *pmc);
void lbr_stop(struct pmc *pmc);
void lbr_release(struct pmc *pmc);
void lbr_clear(struct pmc *pmc);
