/* The event codes that the emulated PMU counts. Every other code stays at zero. */
#pragma once

/* A bit for each model, in the order of VPMU_MODEL_NAMES. */
enum {
	ON_CORE2 = 1 << 0 | 1 << 1, /* the Pentium 4's driver refuses all codes */
	ON_NEHALEM = 1 << 2,
	ON_LAKES = 1 << 3 | 1 << 4 | 1 << 11, /* Haswell and Skylake */
	ON_ALDER_LAKE = 1 << 5,
	ON_LUNAR_LAKE = 1 << 6,
	ON_K10 = 1 << 7,
	ON_ZEN2 = 1 << 8,
	ON_ZEN4_UP = 1 << 9 | 1 << 10 | 1 << 12,

	ON_HYBRIDS = ON_ALDER_LAKE | ON_LUNAR_LAKE,
	ON_HASWELL_UP = ON_LAKES | ON_HYBRIDS,
	ON_NEHALEM_UP = ON_NEHALEM | ON_HASWELL_UP,
	ON_INTEL = ON_CORE2 | ON_NEHALEM_UP,
	ON_ZEN = ON_ZEN2 | ON_ZEN4_UP,
	ON_AMD = ON_K10 | ON_ZEN,
};

/* The bits of an event select that make up a code. */
#define VPMU_CODE_BITS 0xff0f0000ffffULL

/* AMD's events that have no unit mask count whatever is in that field. */
#define VPMU_ANY_MASK 0x10000

/* X(models, event select, unit mask, what it counts). The ideal core has only the first list. */
#define VPMU_IDEAL_EVENTS(X)                           \
	X(ON_INTEL, 0xc0, 0x00, INSTRUCTIONS)          \
	X(ON_INTEL, 0xc0, 0x01, INSTRUCTIONS)          \
	X(ON_INTEL, 0xc4, 0x00, BRANCHES)              \
	X(ON_LAKES, 0xc4, 0x04, BRANCHES)              \
	X(ON_INTEL, 0x3c, 0x00, CYCLES)                \
	X(ON_INTEL, 0x3c, 0x01, CYCLES)                \
	X(ON_INTEL, 0xa4, 0x01, SLOTS)                 \
	X(ON_AMD, 0xc0, VPMU_ANY_MASK, INSTRUCTIONS)   \
	X(ON_AMD, 0xc2, VPMU_ANY_MASK, BRANCHES)       \
	X(ON_AMD, 0xc4, VPMU_ANY_MASK, TAKEN_BRANCHES) \
	X(ON_AMD, 0x76, VPMU_ANY_MASK, CYCLES)         \
	X(ON_ZEN4_UP, 0x120, VPMU_ANY_MASK, CYCLES)

#define VPMU_MODELLED_EVENTS(X)                            \
	X(ON_INTEL, 0xc5, 0x00, MISPREDICTS)               \
	X(ON_LAKES, 0xc5, 0x04, MISPREDICTS)               \
	X(ON_INTEL, 0x2e, 0x4f, L2_MISSES)                 \
	X(ON_INTEL, 0x2e, 0x41, L3_MISSES)                 \
	X(ON_NEHALEM_UP, 0x51, 0x01, L1D_MISSES)           \
	X(ON_LUNAR_LAKE, 0x51, 0x04, L1D_MISSES)           \
	X(ON_NEHALEM_UP, 0x24, 0xff, L2_REQUESTS)          \
	X(ON_HASWELL_UP, 0x24, 0x3f, L2_MISSES)            \
	X(ON_HASWELL_UP, 0xd1, 0x08, L1_LOAD_MISSES)       \
	X(ON_LUNAR_LAKE, 0xd1, 0x40, L1_LOAD_MISSES)       \
	X(ON_HASWELL_UP, 0xd1, 0x10, L2_LOAD_MISSES)       \
	X(ON_HASWELL_UP, 0xd1, 0x20, L3_LOAD_MISSES)       \
	X(ON_HASWELL_UP, 0xd2, 0x04, MODIFIED_LOADS)       \
	X(ON_HASWELL_UP, 0xcd, 0x01, SLOW_LOADS)           \
	X(ON_HYBRIDS, 0xcd, 0x02, STORES)                  \
	X(ON_HYBRIDS, 0xd0, 0x05, SLOW_LOADS)              \
	X(ON_HYBRIDS, 0xd0, 0x06, STORES)                  \
	X(ON_NEHALEM_UP, 0x80, 0x02, L1I_MISSES)           \
	X(ON_LAKES, 0x83, 0x02, L1I_MISSES)                \
	X(ON_NEHALEM, 0x08, 0x02, LOAD_WALKS)              \
	X(ON_NEHALEM, 0x85, 0x02, FETCH_WALKS)             \
	X(ON_HASWELL_UP, 0x08, 0x0e, LOAD_WALKS)           \
	X(ON_HASWELL_UP, 0x49, 0x0e, STORE_WALKS)          \
	X(ON_HASWELL_UP, 0x85, 0x0e, FETCH_WALKS)          \
	X(ON_HYBRIDS, 0x12, 0x0e, LOAD_WALKS)              \
	X(ON_HYBRIDS, 0x13, 0x0e, STORE_WALKS)             \
	X(ON_HYBRIDS, 0x11, 0x0e, FETCH_WALKS)             \
	X(ON_NEHALEM | ON_LAKES, 0x0e, 0x01, ISSUED_SLOTS) \
	X(ON_NEHALEM, 0xb1, 0x3f, RETIRING_SLOTS)          \
	X(ON_HASWELL_UP, 0xc2, 0x02, RETIRING_SLOTS)       \
	X(ON_ALDER_LAKE, 0xc2, 0x00, RETIRING_SLOTS)       \
	X(ON_HASWELL_UP, 0x9c, 0x01, FRONT_END_SLOTS)      \
	X(ON_HYBRIDS, 0x71, 0x00, FRONT_END_SLOTS)         \
	X(ON_HYBRIDS, 0x73, 0x00, BAD_SPECULATION_SLOTS)   \
	X(ON_HYBRIDS, 0xa4, 0x04, BAD_SPECULATION_SLOTS)   \
	X(ON_HYBRIDS, 0xa4, 0x02, BACK_END_SLOTS)          \
	X(ON_HYBRIDS, 0x74, 0x00, BACK_END_SLOTS)          \
	X(ON_HASWELL_UP, 0xd0, 0x81, LOADS)                \
	X(ON_HASWELL_UP, 0xd0, 0x82, STORES)               \
	X(ON_NEHALEM, 0x0b, 0x01, LOADS)                   \
	X(ON_NEHALEM, 0x0b, 0x02, STORES)                  \
	X(ON_NEHALEM, 0xcb, 0x10, L3_LOAD_MISSES)          \
	X(ON_NEHALEM | ON_HYBRIDS, 0x80, 0x03, FETCHES)    \
	X(ON_HYBRIDS, 0x24, 0xe4, L1I_MISSES)              \
	X(ON_HASWELL_UP, 0x24, 0x22, L2_STORE_MISSES)      \
	X(ON_ALDER_LAKE, 0xd1, 0x80, L3_LOAD_MISSES)       \
	X(ON_LUNAR_LAKE, 0xd1, 0x80, L2_LOAD_MISSES)       \
	X(ON_LAKES, 0x85, 0x60, SECOND_TLB_FETCHES)        \
	X(ON_HASWELL_UP, 0x85, 0x20, SECOND_TLB_FETCHES)   \
	X(ON_HYBRIDS, 0x11, 0x20, SECOND_TLB_FETCHES)      \
	X(ON_AMD, 0xc3, VPMU_ANY_MASK, MISPREDICTS)        \
	X(ON_AMD, 0xc1, VPMU_ANY_MASK, RETIRING_SLOTS)     \
	X(ON_K10, 0x41, 0x01, L1D_MISSES)                  \
	X(ON_K10, 0x81, VPMU_ANY_MASK, L1I_MISSES)         \
	X(ON_K10, 0x7d, 0x07, L2_REQUESTS)                 \
	X(ON_K10, 0x7e, 0x07, L2_MISSES)                   \
	X(ON_K10, 0xd0, VPMU_ANY_MASK, FRONT_END_CYCLES)   \
	X(ON_K10, 0xd1, VPMU_ANY_MASK, BACK_END_CYCLES)    \
	X(ON_ZEN, 0x60, 0xff, L2_REQUESTS)                 \
	X(ON_ZEN, 0x60, 0xc8, L1D_MISSES)                  \
	X(ON_ZEN, 0x60, 0xe8, L1D_MISSES)                  \
	X(ON_ZEN, 0x60, 0xe0, L1D_MISSES)                  \
	X(ON_ZEN, 0x60, 0x10, L1I_MISSES)                  \
	X(ON_NEHALEM, 0xcb, 0x10, L3_LOAD_MISSES)          \
	X(ON_ALDER_LAKE, 0xd1, 0x80, L3_LOAD_MISSES)       \
	X(ON_LUNAR_LAKE, 0xd1, 0x80, L2_LOAD_MISSES)       \
	X(ON_HYBRIDS, 0x24, 0xe4, L1I_MISSES)              \
	X(ON_ZEN2, 0x81, VPMU_ANY_MASK, L1I_MISSES)        \
	X(ON_ZEN2, 0x43, 0x5a, L2_LOAD_MISSES)             \
	X(ON_ZEN2, 0x43, 0x58, L3_LOAD_MISSES)             \
	X(ON_ZEN4_UP, 0x18e, 0x18, L1I_MISSES)             \
	X(ON_ZEN4_UP, 0x43, 0xde, L2_LOAD_MISSES)          \
	X(ON_ZEN4_UP, 0x43, 0xdc, L3_LOAD_MISSES)          \
	X(ON_ZEN, 0x64, 0x09, L2_MISSES)                   \
	X(ON_ZEN, 0x45, 0xf0, DATA_WALKS)                  \
	X(ON_ZEN, 0x85, 0xff, FETCH_WALKS)                 \
	X(ON_ZEN, 0xa9, VPMU_ANY_MASK, FRONT_END_CYCLES)   \
	X(ON_K10 | ON_ZEN2, 0x40, 0x00, DATA_ACCESSES)     \
	X(ON_K10 | ON_ZEN2, 0x80, 0x00, FETCHES)           \
	X(ON_ZEN2, 0x81, 0x00, L1I_MISSES)                 \
	X(ON_AMD, 0x84, 0x00, SECOND_TLB_FETCHES)          \
	X(ON_ZEN, 0x29, 0x05, LOADS)                       \
	X(ON_ZEN, 0x29, 0x06, STORES)                      \
	X(ON_ZEN, 0x45, 0xff, FIRST_DTLB_MISSES)           \
	X(ON_ZEN2, 0x43, 0x5a, L2_DATA_MISSES)             \
	X(ON_ZEN2, 0x43, 0x58, L3_DATA_MISSES)             \
	X(ON_ZEN4_UP, 0x43, 0xde, L2_DATA_MISSES)          \
	X(ON_ZEN4_UP, 0x43, 0xdc, L3_DATA_MISSES)          \
	X(ON_ZEN4_UP, 0x18e, 0x1f, FETCHES)                \
	X(ON_ZEN4_UP, 0x18e, 0x18, L1I_MISSES)             \
	X(ON_ZEN4_UP, 0xaa, 0x07, ISSUED_SLOTS)            \
	X(ON_ZEN4_UP, 0x1a0, 0x01, FRONT_END_SLOTS)        \
	X(ON_ZEN4_UP, 0x1a0, 0x1e, BACK_END_SLOTS)

/* Whether an event select has this code. Bits 32 to 35 extend AMD's event, and 40 up Intel's mask.
 */
#define VPMU_SELECTS(select, event, mask)                                                  \
	(((select)&VPMU_CODE_BITS & ((mask) == VPMU_ANY_MASK ? 0xf000000ffULL : ~0ULL)) == \
	 (((event)&0xffULL) | ((event)&0xf00ULL) << 24 | ((mask)&0xffULL) << 8))
