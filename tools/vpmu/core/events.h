/* What a core tells its PMU. */
#pragma once

/* The first three are architectural. The others come from the modelled core. */
enum event {
	EVENT_INSTRUCTIONS,
	EVENT_BRANCHES,
	EVENT_TAKEN_BRANCHES,

	EVENT_CYCLES,
	/* A slot is a chance to issue one operation. The next four add up to the slots. */
	EVENT_SLOTS,
	EVENT_RETIRING_SLOTS,
	EVENT_BAD_SPECULATION_SLOTS,
	EVENT_FRONT_END_SLOTS,
	EVENT_BACK_END_SLOTS,
	EVENT_ISSUED_SLOTS, /* retiring and bad speculation together */
	EVENT_FRONT_END_CYCLES,
	EVENT_BACK_END_CYCLES,

	EVENT_MISPREDICTS,
	EVENT_L1I_MISSES,
	EVENT_L1D_MISSES, /* of loads and stores */
	EVENT_L2_REQUESTS,
	EVENT_L2_MISSES,
	EVENT_L3_MISSES,
	EVENT_L1_LOAD_MISSES,
	EVENT_L2_LOAD_MISSES,
	EVENT_L3_LOAD_MISSES,
	EVENT_MODIFIED_LOADS, /* of a line that another CPU has written */
	EVENT_FETCH_WALKS,
	EVENT_LOAD_WALKS,
	EVENT_STORE_WALKS,
	EVENT_DATA_WALKS, /* of loads and stores */
	EVENT_L2_STORE_MISSES,
	EVENT_L2_DATA_MISSES,
	EVENT_L3_DATA_MISSES,
	EVENT_FIRST_DTLB_MISSES,
	EVENT_SLOW_LOADS,         /* that take longer than the threshold of PEBS */
	EVENT_SECOND_TLB_FETCHES, /* that missed the first level only */

	/* These are so frequent that the plugin counts them only while a counter asks for them. */
	EVENT_LOADS, /* instructions that load */
	EVENT_STORES,
	EVENT_DATA_ACCESSES, /* loads and stores together */
	EVENT_FETCHES,       /* moves of the code to another line */
	EVENT_NONE,
};

#define ARCHITECTURAL_EVENTS EVENT_CYCLES
/* From here on, events happen one at a time and do not follow from the time that passes. */
#define FIRST_DISCRETE_EVENT EVENT_MISPREDICTS

#define FREQUENT_EVENTS (BIT(EVENT_NONE) - BIT(EVENT_LOADS))

/* In the order of the bits that filter them. Interrupts and exceptions are far branches. */
enum branch_kind {
	BRANCH_CONDITIONAL,
	BRANCH_CALL,
	BRANCH_INDIRECT_CALL,
	BRANCH_RETURN,
	BRANCH_INDIRECT_JUMP,
	BRANCH_JUMP,
	BRANCH_FAR,
	BRANCH_KINDS,
};
