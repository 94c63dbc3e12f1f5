/* The load or store behind a sample of `record -d`. All values are stored in profiles. */
#pragma once

#include "common/pmclog.h"

/* Where the data came from. */
enum access_source {
	SOURCE_UNKNOWN,
	SOURCE_L1,
	SOURCE_FILL_BUFFER, /* it missed L1, but the line was already on its way */
	SOURCE_L2,
	SOURCE_L3,
	SOURCE_PEER, /* another core's cache */
	SOURCE_DRAM,
	SOURCE_UNCACHED, /* a device, or memory that is not cached */
	SOURCE_L1_MISS,  /* not L1, which is all that Intel's cores say of a store */
	ACCESS_SOURCES
};

#define ACCESS_LOAD     0x01U
#define ACCESS_STORE    0x02U /* AMD sets both for an operation that does both */
#define ACCESS_LOCKED   0x04U
#define ACCESS_TLB_MISS 0x08U /* it missed the last level, so the page tables were walked */
#define ACCESS_MODIFIED 0x10U /* another core had changed the line: Intel's HITM */
#define ACCESS_REMOTE   0x20U /* the source is on another socket or node */

struct access {
	uint64_t address; /* virtual; 0 if the CPU does not say */
	uint32_t latency; /* in cycles; 0 if the CPU does not say, as for most stores */
	uint8_t source;   /* enum access_source; a reader treats a larger value as unknown */
	uint8_t flags;
	uint16_t size; /* in bytes; 0 if the CPU does not say, as Intel's never do */
} PMCLOG_PACKED;
