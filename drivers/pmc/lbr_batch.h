/*
 * Delivers every taken branch of ring 3, in batches. A counter raises VECTOR_BRANCHES just before
 * the LBR can overflow, so this needs a PMU whose interrupts have no skid. Every call runs on the
 * CPU itself, with interrupts off, and while no event is added.
 */
#pragma once

#include "drivers/pmc/pmc.h"

struct lbr_batch {
	uint32_t number; /* of the counter */
	uint32_t count_msr;
	uint64_t count_mask;
	uint32_t top; /* the legacy LBR's newest entry when this batch began */
};

/*
 * Fills in `batch`, and returns whether the interrupts come in time. It turns interrupts on for a
 * moment, and expects their handler to add to `*interrupts`.
 */
bool lbr_batch_probe(struct pmc *pmc, struct lbr_batch *batch, const uint64_t *interrupts);

void lbr_batch_start(struct pmc *pmc, struct lbr_batch *batch);
void lbr_batch_stop(struct pmc *pmc);

/*
 * Stores the addresses of up to SAMPLE_MAX_BRANCHES branches, newest first, and returns how many.
 * Some may lead into the kernel or out of it. Returns -1 if the LBR may have overflowed.
 */
int lbr_batch_read(struct pmc *pmc, const struct lbr_batch *batch, struct branch *branches);

/* Begins the next batch, after a read. */
void lbr_batch_renew(struct pmc *pmc, struct lbr_batch *batch);
