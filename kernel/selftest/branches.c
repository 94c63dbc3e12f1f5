/* Checks the LBR and BTF against a known sequence that has every type of near branch. */
#include "drivers/pmc/lbr_format.h"
#include "kernel/selftest/harness.h"

#define KNOWN     7
#define ALL_RINGS (BRANCHES_USER | BRANCHES_KERNEL)
#define PERIOD    200000

struct known_branch {
	uint64_t from, to;
};

/* From workload.asm, oldest first. */
extern const struct known_branch recorded_branches[KNOWN], stepped_branches[KNOWN];
void record_known_branches(uint32_t msr, uint64_t on, uint64_t off);
void step_known_branches(void);

static const uint32_t known_types[KNOWN] = {
	BRANCHES_CONDITIONAL, BRANCHES_JUMP,          BRANCHES_INDIRECT_JUMP, BRANCHES_CALL,
	BRANCHES_RETURN,      BRANCHES_INDIRECT_CALL, BRANCHES_RETURN,
};

/* One CPU is tested at a time. */
static struct branch entries[SAMPLE_MAX_BRANCHES];
static unsigned entry_count;

/* Sets the hardware's own filter, even on an LBR that failed the probe. */
static bool set_filter(struct pmc *pmc, uint32_t filter)
{
	const struct pmc_backend *backend = pmc_lbr_backend(&pmc->caps);

	if (!pmc->lbr.responding) {
		skip(NULL, pmc->no_lbr);
		return false;
	}
	pmc->active[UNIT_LBR] = backend;
	pmc->lbr.filter = filter;
	backend->set_filter(pmc);
	backend->forget(pmc);
	return true;
}

static void read_lbr(struct pmc *pmc)
{
	entry_count = pmc->active[UNIT_LBR]->read(pmc, entries, pmc->caps.lbr.depth);
}

static bool record_known(struct pmc *pmc, uint32_t filter)
{
	if (!set_filter(pmc, filter))
		return false;
	record_known_branches(pmc->lbr.control_msr, pmc->lbr.control, pmc->lbr.idle_control);
	read_lbr(pmc);
	return true;
}

static void record_loop(struct pmc *pmc, void (*loop)(uint64_t rounds))
{
	pmc->active[UNIT_LBR]->start(pmc);
	loop(2 * SAMPLE_MAX_BRANCHES);
	pmc->active[UNIT_LBR]->stop(pmc);
	read_lbr(pmc);
}

/* Returns a bit for each known branch that is in the LBR. */
static uint64_t known_in_lbr(void)
{
	uint64_t found = 0;

	for (unsigned i = 0; i < entry_count; i++)
		for (unsigned known = 0; known < KNOWN; known++)
			if (entries[i].from == recorded_branches[known].from &&
			    entries[i].to == recorded_branches[known].to)
				found |= BIT(known);
	return found;
}

static unsigned known_that_fit(const struct pmc *pmc)
{
	return (unsigned)min_u64(KNOWN, pmc->caps.lbr.depth);
}

/* LbrExtV2 also spends entries on wrong paths and on erratum 1452, and those are dropped. */
static int64_t fewest_of_a_full_stack(const struct pmc *pmc, int64_t foreign)
{
	return caps_amd(&pmc->caps) ? pmc->caps.lbr.depth / 2 : pmc->caps.lbr.depth - foreign;
}

void check_lbr_addresses(struct pmc *pmc)
{
	if (pmc_lbr_backend(&pmc->caps))
		expect("the advertised registers are there", true, pmc->lbr.responding);
	if (!record_known(pmc, ALL_RINGS | BRANCHES_ANY_TYPE))
		return;
	expect("records", known_that_fit(pmc), entry_count);
	expect("with the right source and target", known_that_fit(pmc), count_bits(known_in_lbr()));
}

void check_lbr_order(struct pmc *pmc)
{
	if (!record_known(pmc, ALL_RINGS | BRANCHES_ANY_TYPE))
		return;
	for (unsigned age = 0; age < known_that_fit(pmc); age++) {
		char what[32];

		format(what, sizeof(what), "target of record %u", age);
		expect_bits(what, recorded_branches[KNOWN - 1 - age].to,
			    age < entry_count ? entries[age].to : 0);
	}
}

void check_lbr_depth(struct pmc *pmc)
{
	if (!set_filter(pmc, ALL_RINGS | BRANCHES_ANY_TYPE))
		return;
	read_lbr(pmc);
	expect("emptied", 0, entry_count);
	record_loop(pmc, plain_loop);
	expect_between("after a long loop", fewest_of_a_full_stack(pmc, 0), pmc->caps.lbr.depth,
		       entry_count);
}

void check_lbr_types(struct pmc *pmc)
{
	static const struct {
		const char *name;
		uint32_t type;
	} types[] = {
		{"conditional", BRANCHES_CONDITIONAL},     {"jump", BRANCHES_JUMP},
		{"indirect jump", BRANCHES_INDIRECT_JUMP}, {"call", BRANCHES_CALL},
		{"indirect call", BRANCHES_INDIRECT_CALL}, {"return", BRANCHES_RETURN},
	};

	for (size_t i = 0; i < COUNT_OF(types); i++) {
		uint32_t filter = ALL_RINGS | types[i].type;
		const char *why = lbr_fit_filter(&pmc->caps, true, &filter);
		uint64_t expected = 0;

		if (why && pmc->lbr.responding) {
			skip(types[i].name, why);
			continue;
		}
		if (!record_known(pmc, filter))
			return;
		for (unsigned known = 0; known < KNOWN; known++)
			expected |= known_types[known] == types[i].type ? BIT(known) : 0;
		expect_bits(types[i].name, expected, known_in_lbr());
	}
}

static int64_t entries_in_user_loop(struct pmc *pmc, uint32_t ring)
{
	int64_t count = 0;

	set_filter(pmc, ring | BRANCHES_ANY_TYPE);
	record_loop(pmc, user_loop);
	for (unsigned i = 0; i < entry_count; i++)
		count += user_holds(entries[i].from) && user_holds(entries[i].to);
	return count;
}

void check_lbr_rings(struct pmc *pmc)
{
	int64_t depth = pmc->caps.lbr.depth;

	if (pmc->lbr.responding && !pmc->caps.lbr.filters_rings) {
		skip(NULL, "this CPU cannot filter its branch records by ring");
	} else if (record_known(pmc, BRANCHES_USER | BRANCHES_ANY_TYPE)) {
		expect("user filter, ring 0", 0, entry_count);
		expect_between("user filter, ring 3", fewest_of_a_full_stack(pmc, 1), depth,
			       entries_in_user_loop(pmc, BRANCHES_USER));
		expect("kernel filter, ring 3", 0, entries_in_user_loop(pmc, BRANCHES_KERNEL));
	}
}

static int64_t in_loop[2];

/* This runs a loop, which would overwrite the LBR if it were not frozen. */
static void count_frozen(struct pmc *pmc, uint64_t nmi)
{
	uint64_t target = nmi ? (uint64_t)other_loop : (uint64_t)plain_loop;

	(nmi ? plain_loop : other_loop)(2 * SAMPLE_MAX_BRANCHES);
	read_lbr(pmc);
	for (unsigned i = 0; nmi < COUNT_OF(in_loop) && i < entry_count; i++)
		in_loop[nmi] += entries[i].to == target;
}

/* The first loop ends half a period after the first PMI, so the next PMI hits a second loop. */
void check_lbr_freeze(struct pmc *pmc)
{
	struct nmi_log log = {.period = PERIOD, .limit = 1, .inspect = count_frozen};
	int64_t depth = pmc->caps.lbr.depth;

	if (!pmc->working[UNIT_LBR] || !pmc->caps.lbr.freezes) {
		skip(NULL, pmc->no_lbr ? pmc->no_lbr : "this CPU's branch records do not freeze");
		return;
	}
	if (!add_on(pmc, UINT64_MAX, GENERIC_INSTRUCTIONS, BOTH_RINGS | EVENT_SAMPLED) ||
	    pmc_add_branches(pmc, ALL_RINGS | BRANCHES_ANY_TYPE))
		return;
	in_loop[0] = in_loop[1] = 0;
	nmis_catch(pmc, &log);
	plain_loop(3 * log.period / 2 / LOOP_INSTRUCTIONS);
	other_loop(3 * log.period / 2 / LOOP_INSTRUCTIONS);
	nmis_release(pmc);

	/* Under KVM the way into the NMI can be recorded before the freeze. */
	expect_between("records from before the PMI", fewest_of_a_full_stack(pmc, 1), depth,
		       in_loop[0]);
	expect_between("and from before the next", fewest_of_a_full_stack(pmc, 1), depth,
		       in_loop[1]);
}

static struct {
	int64_t traps, right;
} steps;

static void on_step(struct trap_frame *frame)
{
	struct pmc *pmc = &this_cpu()->pmc;

	if (steps.traps < KNOWN)
		steps.right +=
			frame->rip == stepped_branches[steps.traps].to &&
			pmc_step_source(pmc, frame->rip) == stepped_branches[steps.traps].from;
	steps.traps++;
	pmc_step(pmc, true);
}

void check_btf_steps(struct pmc *pmc)
{
	if (!pmc_can_step(pmc)) {
		skip(NULL, "DEBUGCTL.BTF does not stick, or there is no last-branch register");
		return;
	}
	steps.traps = steps.right = 0;
	cpu_catch_debug(on_step);
	pmc_step(pmc, true);
	step_known_branches();
	pmc_step(pmc, false);
	cpu_catch_debug(NULL);
	expect("traps", KNOWN, steps.traps);
	expect("with the right source and target", KNOWN, steps.right);
}
