/* The formats and filters of LBR entries. Nothing here touches hardware. */
#pragma once

#include "common/event.h"
#include "common/sample.h"
#include "drivers/pmc/caps.h"

#define LBR_CYCLES_VALID     BIT(60)
#define AMD_LBR_VALID        BIT(63)
#define AMD_LBR_DAMAGED      BIT(61) /* erratum 1452 */
#define AMD_LBR_ADDRESS_BITS 58

/* One entry, as its registers hold it. */
struct lbr_entry {
	uint64_t from, to, info;
};

static inline bool lbr_has_info(uint8_t legacy_format)
{
	return legacy_format == 5 || legacy_format == 7;
}

static inline uint64_t sign_extend(uint64_t value, unsigned bits)
{
	return (uint64_t)((int64_t)(value << (64 - bits)) >> (64 - bits));
}

/* The word's top bit says that the branch was mispredicted. */
static inline uint16_t lbr_prediction(uint64_t word)
{
	_Static_assert(BRANCH_MISPREDICTED == BRANCH_PREDICTED - 1, "that bit is subtracted");
	return (uint16_t)(BRANCH_PREDICTED + ((int64_t)word >> 63));
}

/* Decodes the LBR_INFO register of the legacy formats that have one. */
static inline void lbr_decode_info(struct branch *branch, uint64_t info)
{
	branch->cycles = (uint16_t)info;
	branch->flags = lbr_prediction(info);
}

/* Decodes the other legacy formats, which pack flags and cycles into the addresses. */
static inline struct branch lbr_decode_legacy(uint8_t format, struct lbr_entry raw)
{
	struct branch branch = {.from = raw.from, .to = raw.to};

	if (format == 0) {
		branch.from = sign_extend(raw.from, 32);
		branch.to = sign_extend(raw.from >> 32, 32);
	} else if (format >= 3) {
		branch.flags = lbr_prediction(raw.from);
		branch.from = sign_extend(raw.from, format == 4 ? 61 : 63);
	}
	if (format == 6) {
		branch.to = sign_extend(raw.to, 48);
		branch.cycles = (uint16_t)(raw.to >> 48);
	}
	return branch;
}

static inline struct branch lbr_decode_architectural(const struct lbr_caps *caps,
						     struct lbr_entry raw)
{
	return (struct branch){
		.from = raw.from,
		.to = raw.to,
		.cycles =
			caps->tells_cycles && raw.info & LBR_CYCLES_VALID ? (uint16_t)raw.info : 0,
		.flags = caps->tells_mispredicts ? lbr_prediction(raw.info) : 0,
	};
}

/* `from` is 0 for an entry that is empty, damaged or from a wrong path. */
static inline struct branch lbr_decode_amd(struct lbr_entry raw)
{
	if ((raw.to & (AMD_LBR_VALID | AMD_LBR_DAMAGED)) != AMD_LBR_VALID)
		return (struct branch){.from = 0};
	return (struct branch){
		.from = sign_extend(raw.from, AMD_LBR_ADDRESS_BITS),
		.to = sign_extend(raw.to, AMD_LBR_ADDRESS_BITS),
		.flags = lbr_prediction(raw.from),
	};
}

/*
 * Fits BRANCHES_ bits to the CPU. An LBR that is not `frozen` at a sample would fill with the
 * handler's own branches, so it is limited to user mode. Returns NULL, or why the filter fails.
 */
const char *lbr_fit_filter(const struct pmu_caps *caps, bool frozen, uint32_t *filter);

/* For MSR_LBR_SELECT and AMD's copy of it, and for IA32_LBR_CTL. */
uint64_t lbr_suppress_bits(uint32_t filter);
uint64_t lbr_admit_bits(const struct lbr_caps *caps, uint32_t filter);

/* A quick test for the usual case, in which all sources (and targets, if asked) are user code. */
ALWAYS_INLINE bool lbr_all_user(const struct branch *branches, size_t count, bool with_targets)
{
	uint64_t bits = 0;

#pragma GCC unroll 8
	for (size_t i = 0; i < count; i++)
		bits |= branches[i].from | (with_targets ? branches[i].to : 0);
	return (int64_t)bits >= 0;
}

/*
 * The hardware filters by the ring that a branch ends in, if at all. So this drops the returns
 * from the kernel that a user-only filter lets through.
 */
static inline bool lbr_keep(const struct lbr_caps *caps, uint32_t filter,
			    const struct branch *branch)
{
	if (!(filter & BRANCHES_KERNEL))
		return (int64_t)(branch->from | branch->to) >= 0;
	if (branch->from == UINT64_MAX) /* the architectural LBR hides a source in ring 3 */
		return false;
	return filter & BRANCHES_USER || caps->filters_rings || (int64_t)branch->to < 0;
}
