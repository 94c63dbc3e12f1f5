/* What the host tells the kernel for `selftest` and `list`: the plan's `details`. */
#pragma once

#include "common/base.h"

/* In the order that they run. */
#define SELFTEST_CHECKS(X)                              \
	X(counters_present, "counters.present")         \
	X(width_bits, "width.bits")                     \
	X(width_sign_extension, "width.sign-extension") \
	X(width_reserved, "width.reserved")             \
	X(count_instructions, "count.instructions")     \
	X(count_branches, "count.branches")             \
	X(count_cycles, "count.cycles")                 \
	X(count_events, "count.events")                 \
	X(count_cache, "count.cache")                   \
	X(count_mispredicts, "count.mispredicts")       \
	X(count_together, "count.together")             \
	X(count_stopped, "count.stopped")               \
	X(count_written, "count.written")               \
	X(count_threshold, "count.threshold")           \
	X(count_emulated, "count.emulated")             \
	X(rings_user, "rings.user")                     \
	X(rings_kernel, "rings.kernel")                 \
	X(rdpmc_value, "rdpmc.value")                   \
	X(rdpmc_faults, "rdpmc.faults")                 \
	X(overflow_wrap, "overflow.wrap")               \
	X(overflow_status, "overflow.status")           \
	X(pmi_nmi, "pmi.nmi")                           \
	X(pmi_repeated, "pmi.repeated")                 \
	X(pmi_masked, "pmi.masked")                     \
	X(pmi_auto_mask, "pmi.auto-mask")               \
	X(pmi_skid, "pmi.skid")                         \
	X(precise_instruction, "precise.instruction")   \
	X(precise_data, "precise.data")                 \
	X(lbr_addresses, "lbr.addresses")               \
	X(lbr_order, "lbr.order")                       \
	X(lbr_depth, "lbr.depth")                       \
	X(lbr_types, "lbr.types")                       \
	X(lbr_rings, "lbr.rings")                       \
	X(lbr_freeze, "lbr.freeze")                     \
	X(btf_steps, "btf.steps")                       \
	X(uncore_clock, "uncore.clock")                 \
	X(timer_nmi, "timer.nmi")                       \
	X(nmi_nested, "nmi.nested")

#define LIST_MAX_PATTERN 128

/* The start of the line on which `list` names a core's list in libpfm4. */
#define LIST_VENDOR_LINE "Its list of events: "

struct selftest_details {
	uint64_t required;   /* checks that fail where they would be skipped, a bit for each */
	uint64_t unmodelled; /* generic events that the machine is known to leave at zero */
	char pattern[LIST_MAX_PATTERN]; /* a part of the names to list, in any case */
};
