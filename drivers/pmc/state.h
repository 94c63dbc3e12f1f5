/*
 * The state of one CPU's PMU. Only that CPU writes it, and its NMI handler writes only the fields
 * marked "NMI". Nothing outside drivers/pmc/ and the self-test reads it.
 */
#pragma once

#include <stdatomic.h>

#include "arch/x86/trap.h"
#include "drivers/pmc/precise_format.h"

#define PMC_MAX_SLOTS    24
#define PMC_MAX_COUNTERS 24

struct pmc;
struct pmc_backend;

/* The parts of a machine that can be in use together, in the order in which they start. */
enum pmc_unit {
	UNIT_TIMER,
	UNIT_TSC,
	UNIT_UNCORE,
	UNIT_LBR,
	UNIT_PRECISE, /* PEBS, whose slots belong to the counters, or IBS */
	UNIT_COUNTERS,
	UNITS
};

struct pmc_slot {
	/* The short way through the NMI handler reads only the first four. */
	uint64_t arm_mask;
	uint64_t postponed; /* how far the counter's overflow lies past the period's end; NMI */
	uint32_t arm_msr;
	uint32_t handler_cost; /* see pmc_measure_handler; NMI */
	void (*arm)(struct pmc *pmc, const struct pmc_slot *slot, uint64_t period);
	enum pmc_unit unit;
	uint32_t source, flags; /* copied from the event */
	uint8_t first, count;   /* its range in pmc_counters.list */
	int64_t balance;        /* a negative count, carried to the next take */
	uint64_t last;          /* the running total at the last take, where there is one */
	uint64_t min_period;
	struct precise_record record; /* of a precise slot that has been claimed; NMI */
	uint64_t record_skid;         /* what its counter held then; 0 for IBS; NMI */
};

_Static_assert(sizeof(struct pmc_slot) == 128, "the NMI handler finds a slot by one shift");

/* A hardware counter, which counts one term of a slot's derived event. */
struct pmc_counter {
	uint64_t code, allowed;
	uint64_t select;  /* without the enable bit */
	uint64_t last;    /* its value at the last take */
	uint64_t wraps;   /* since then; NMI */
	uint64_t config1; /* the value in its second register, `extra_msr`, if that is not 0 */
	uint32_t select_msr, count_msr, extra_msr;
	int32_t factor;
	uint8_t number, slot;
	bool is_precise;
};

struct pmc_counters {
	uint64_t control;            /* what the global control register should hold now */
	uint64_t idle_control;       /* its value while stopped: the firmware's bits */
	uint64_t status;             /* from pmc_claim to pmc_release; NMI */
	uint64_t in_use, sampled;    /* by counter number */
	uint64_t precise;            /* those of them that PEBS samples */
	uint64_t pmi_status;         /* the status bits that raise a PMI for a sample */
	uint64_t first_sampled;      /* the lowest bit of `sampled`, or all ones */
	uint32_t first_sampled_slot; /* as a bit */
	bool late_unmask;
	bool started;
	bool interrupts_work;
	uint64_t responding;             /* counters that keep a value, whether or not they count */
	uint64_t starved;                /* counters given up, because the host had too few */
	uint64_t usable, firmware, dead; /* by counter number */
	uint64_t firmware_fixed_control;
	uint32_t count;
	struct pmc_counter list[PMC_MAX_COUNTERS];
};

/* See lone.c. */
struct pmc_lone {
	uint64_t value, period;      /* the counter at pmc_claim, and what pmc_arm asked for; NMI */
	uint32_t index;              /* for RDPMC */
	bool is_claimed, is_stopped; /* until pmc_release; NMI */
	bool is_masked;              /* a PMI masks LVTPC */
	bool has_failed;             /* in the probe */
};

struct pmc_lbr {
	uint32_t filter;
	bool responding; /* the registers are there, whether or not they record */
	bool started;
	uint64_t idle_debug_control;
	uint64_t select;      /* for MSR_LBR_SELECT */
	uint32_t control_msr; /* the register that turns the LBR on */
	uint64_t control, idle_control;
};

#define PEBS_BUFFER_WORDS 2048

struct pmc_pebs {
	/* The debug store area, as the CPU reads it. */
	struct {
		uint64_t branch_trace[4];
		uint64_t *base;
		uint64_t *volatile index; /* the CPU advances it; NMI */
		uint64_t *maximum, *threshold;
		uint64_t resets[48]; /* what each counter holds after its record; NMI */
	} __attribute__((aligned(64))) store;
	uint64_t enable; /* what IA32_PEBS_ENABLE holds */
	unsigned format;
	size_t record_words;
	bool is_batched;           /* see pebs_batch.h */
	_Atomic uint32_t batches;  /* taken so far; NMI; read by other CPUs too */
	uint8_t counter_slots[64]; /* by counter number */
	struct pebs_decoder decoders[PMC_MAX_SLOTS];
	_Alignas(64) uint64_t records[PEBS_BUFFER_WORDS];
};

struct pmc_ibs {
	uint64_t mode;         /* the control bit that says what it counts */
	uint64_t asked_period; /* of its events, which must agree */
	uint64_t left;         /* of this period, as of the last start; NMI */
	uint32_t slots;
	uint8_t accesses[PMC_MAX_SLOTS]; /* ACCESS_LOAD or ACCESS_STORE, or 0 for any op */
	bool wants_data;
	volatile bool started;
	bool has_ended; /* from pmc_claim to pmc_release; NMI */
};

/* Times are TSC values or ticks; TIMER_NEVER stands for none. */
struct pmc_timer {
	uint64_t due;         /* of the next sample, while started; NMI */
	uint64_t fires_at;    /* when the device will fire; NMI */
	uint64_t left;        /* of this period; NMI */
	uint64_t period;      /* the last whole period; NMI */
	uint64_t kept_period; /* `period` as of the stop; pmc_arm may then get a remainder */
	uint32_t claims[4];   /* the slot's bit for each ring that it samples */
	uint64_t random;      /* NMI */
	uint32_t apic_id;

	/* Only timer_shared.c uses the rest. */
	_Atomic bool started; /* read by other CPUs too */
	bool was_late;        /* NMI */
	uint64_t seen;        /* the due time that this CPU waits for; NMI */
};

struct pmc {
	/* All that the short way through the NMI handler needs lies in one cache line. */
	_Alignas(64) uint32_t (*claim)(struct pmc *pmc, const struct trap_frame *frame);
	void (*release)(struct pmc *pmc);
	struct pmc_lone lone;
	struct pmc_slot slots[PMC_MAX_SLOTS];
	uint32_t slot_count;

	void (*start)(struct pmc *pmc);
	void (*stop)(struct pmc *pmc);
	const struct pmc_backend *working[UNITS]; /* NULL where the probe found nothing */
	const struct pmc_backend *active[UNITS];  /* those of them that are in use */
	uint64_t spurious_nmi_expected_until;     /* see pmc_expect_spurious_nmi; NMI */
	volatile unsigned trial_nmis;             /* of pmc_measure_handler; NMI */
	uint64_t tsc_started, tsc_total;
	bool uncore_started;
	struct pmc_timer timer;
	struct pmc_lbr lbr;
	struct pmc_counters counters;

	struct pmu_caps caps;
	bool has_aperf, has_smi_count;
	const char *no_counters, *no_lbr; /* why not, or NULL */
	char description[256];
	struct pmc_ibs ibs;
	struct pmc_pebs pebs;
};

_Static_assert(offsetof(struct pmc, slots[0].arm) <= 64, "the short way needs one cache line");
