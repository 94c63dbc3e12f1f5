/* The operations table behind pmc.h, and the back ends that fill it in. */
#pragma once

#include "arch/x86/apic.h"
#include "drivers/pmc/pmc.h"

/* Each operation does what the function of that name in pmc.h does. Unused ones are NULL. */
struct pmc_backend {
	/* Whether the hardware is present. If it is not, no other operation is called. */
	bool (*probe)(struct pmc *pmc);
	enum pmc_result (*add)(struct pmc *pmc, struct pmc_slot *slot, const struct event *event,
			       struct pmc_slot_info *info, const char **why);
	void (*clear)(struct pmc *pmc);
	void (*start)(struct pmc *pmc);
	void (*stop)(struct pmc *pmc);
	uint32_t (*claim)(struct pmc *pmc, const struct trap_frame *frame);
	void (*release)(struct pmc *pmc);
	uint64_t (*take)(struct pmc *pmc, struct pmc_slot *slot);
	int64_t (*remaining)(struct pmc *pmc, struct pmc_slot *slot);
	void (*arm)(struct pmc *pmc, const struct pmc_slot *slot, uint64_t period);

	/* Core counters. `encode` fills in `select` and `allowed`, or returns why it cannot. */
	const char *(*encode)(const struct pmc *pmc, struct pmc_counter *counter, uint32_t flags);
	void (*prepare)(struct pmc *pmc); /* before the counters in `list` are programmed */

	/* The LBR. `read` stores the newest branch first; `limit` is at most the LBR's depth. */
	void (*set_filter)(struct pmc *pmc);
	void (*forget)(struct pmc *pmc);
	unsigned (*read)(const struct pmc *pmc, struct branch *branches, unsigned limit);
};

extern const struct pmc_backend intel_backend, amd_backend, polled_backend, netburst_backend;
extern const struct pmc_backend pebs_backend, ibs_backend;
extern const struct pmc_backend legacy_lbr_backend, architectural_lbr_backend, amd_lbr_backend;
extern const struct pmc_backend timer_backend, shared_timer_backend, tsc_backend, uncore_backend;

/* The back ends that the CPU advertises, or NULL. */
const struct pmc_backend *pmc_counters_backend(const struct pmu_caps *caps);
const struct pmc_backend *pmc_lbr_backend(const struct pmu_caps *caps);

/* Says that an NMI may follow whose cause has already been served. Safe in NMI. */
void pmc_expect_spurious_nmi(struct pmc *pmc);

/* What `claim` returns for an NMI that nothing has caused: PMC_EXPECTED or 0. */
static inline uint32_t pmc_claim_spurious(const struct pmc *pmc)
{
	return rdtsc() < pmc->spurious_nmi_expected_until ? PMC_EXPECTED : 0;
}

static inline uint32_t pmc_slot_bit(const struct pmc *pmc, const struct pmc_slot *slot)
{
	return 1U << (slot - pmc->slots);
}

static inline enum pmc_result pmc_refuse(const char **why, const char *reason)
{
	*why = reason;
	return PMC_UNAVAILABLE;
}

/* Intel masks the local APIC's entry at each PMI. On other CPUs this write does no harm. */
static inline void pmc_unmask(void)
{
	apic_write(APIC_LVTPC, APIC_NMI);
}

/* Fills in `description`, once the probes are done. */
void pmc_write_description(struct pmc *pmc);
