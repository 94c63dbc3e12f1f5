/* Finds out at boot what really works, by using each back end as a run would. */
#include "arch/x86/tsc.h"
#include "drivers/pmc/counters.h"
#include "drivers/pmc/timer.h"

#define BOTH_RINGS (EVENT_USER | EVENT_KERNEL)

/* A busy host can delay an NMI for long. Only a broken source makes the probe wait this long. */
#define TIMEOUT_NS    UINT64_C(50000000)
#define TIMEOUT_SPINS 100000
#define BRIEF_NS      2000 /* many steps of the reference counter */
#define PROBE_PERIOD  5000
#define PROBE_NMIS    2 /* the second shows that the first was acknowledged */

#define TRY_INSTEAD \
	"; 'timer', 'tsc' and software events work, and --machine vpmu counts instructions"

/* CPUs are probed one at a time. */
static struct {
	uint32_t (*claim)(struct pmc *pmc, const struct trap_frame *frame);
	uint64_t period, longest;
	volatile unsigned nmis;
} trial;

static struct pmc *boot_pmc;

const struct pmc_backend *pmc_counters_backend(const struct pmu_caps *caps)
{
	if (caps->kind == PMU_NONE)
		return NULL;
	if (caps->kind == PMU_NETBURST)
		return &netburst_backend;
	if (!caps->registers.control)
		return &polled_backend;
	return caps_amd(caps) ? &amd_backend : &intel_backend;
}

const struct pmc_backend *pmc_lbr_backend(const struct pmu_caps *caps)
{
	if (caps->lbr.kind == LBR_KIND_LEGACY)
		return &legacy_lbr_backend;
	if (caps->lbr.kind == LBR_KIND_ARCHITECTURAL)
		return &architectural_lbr_backend;
	return caps->lbr.kind == LBR_KIND_AMD_V2 ? &amd_lbr_backend : NULL;
}

static void work_briefly(void)
{
	for (uint64_t end = tsc_deadline(BRIEF_NS); rdtsc() < end;)
		compiler_barrier();
}

static uint32_t claim_trial(struct pmc *pmc, const struct trap_frame *frame)
{
	uint32_t slots = trial.claim(pmc, frame);

	if (slots & ~PMC_EXPECTED)
		pmc_arm(pmc, 0, ++trial.nmis < PROBE_NMIS ? trial.period : trial.longest);
	return slots ? PMC_EXPECTED : 0;
}

/* Returns whether slot 0 raises NMIs, and then removes its event. */
static bool fires(struct pmc *pmc, const struct pmc_slot_info *info, uint64_t timeout_ns)
{
	uint64_t deadline = tsc_deadline(timeout_ns);

	trial.claim = pmc->claim;
	trial.period = max_u64(PROBE_PERIOD, info->min_period);
	trial.longest = info->max_period;
	trial.nmis = 0;
	pmc->claim = claim_trial;
	pmc_arm(pmc, 0, trial.period);
	pmc_start(pmc);
	for (unsigned i = 0; trial.nmis < PROBE_NMIS && (i < TIMEOUT_SPINS || rdtsc() < deadline);
	     i++)
		compiler_barrier();
	pmc_stop(pmc);
	pmc_clear(pmc);
	return trial.nmis >= PROBE_NMIS;
}

static bool add_common_event(struct pmc *pmc, uint32_t flags, struct pmc_slot_info *info)
{
	struct event event = {.source = EVENT_GENERIC, .flags = BOTH_RINGS | flags};
	const char *why;

	for (size_t i = 0; i < COUNT_OF(counters_common_events); i++) {
		event.config = counters_common_events[i];
		if (pmc_add(pmc, &event, info, &why) == PMC_ADDED)
			return true;
	}
	return false;
}

/* Whether these counters all count at once. A fixed counter of some rare event is trusted. */
static bool all_count(struct pmc *pmc, uint64_t counters)
{
	struct pmc_slot_info info;
	bool all = true;

	FOR_EACH_BIT(number, counters) {
		pmc->counters.usable = BIT(number);
		all &= add_common_event(pmc, 0, &info) || number >= FIRST_FIXED;
	}
	pmc_start(pmc);
	work_briefly();
	pmc_stop(pmc);
	for (unsigned slot = 0; slot < pmc->slot_count; slot++)
		all &= pmc_take(pmc, slot) != 0;
	pmc_clear(pmc);
	return all;
}

/*
 * Sorts the counters into usable, dead and starved. A guest's counter is starved, and reads 0, when
 * the host has no real counter left for it, as when its NMI watchdog holds one.
 */
static void sort_counters(struct pmc *pmc)
{
	struct pmc_counters *counters = &pmc->counters;
	uint64_t usable = 0;

	FOR_EACH_BIT(number, counters->responding)
		*(all_count(pmc, BIT(number)) ? &usable : &counters->dead) |= BIT(number);
	while (pmc->caps.hypervisor && usable & GENERAL_COUNTERS && !all_count(pmc, usable)) {
		counters->starved |= BIT(31 - __builtin_clz((uint32_t)usable));
		usable &= ~counters->starved;
	}
	counters->usable = usable;
}

static const char *probe_counters(struct pmc *pmc)
{
	const struct pmc_backend *backend = pmc_counters_backend(&pmc->caps);
	struct pmc_counters *counters = &pmc->counters;
	struct pmc_slot_info info;
	bool responds = backend && backend->probe(pmc);

	/* CPUID does not announce AMD's legacy counters, so a hypervisor may lack them. */
	if (!responds && pmc->caps.kind == PMU_AMD_LEGACY && pmc->caps.hypervisor) {
		pmc->caps.kind = PMU_NONE;
		pmc->caps.counters = counters->dead = 0;
	}
	if (pmc->caps.kind == PMU_NONE)
		return "this CPU offers no counters" TRY_INSTEAD;
	if (!responds)
		return counters->dead ? "this CPU's counters do not respond" TRY_INSTEAD
				      : "the firmware holds every counter" TRY_INSTEAD;
	pmc->working[UNIT_COUNTERS] = backend;
	sort_counters(pmc);
	counters->interrupts_work = true;
	if (add_common_event(pmc, EVENT_SAMPLED, &info)) {
		counters->interrupts_work = fires(pmc, &info, 0);

		/* Older versions of KVM ignore a new period while the counter runs. */
		pmc->lone.has_failed = !add_common_event(pmc, EVENT_SAMPLED, &info) ||
				       !pmc_shorten_handler(pmc) || !fires(pmc, &info, 0);
		pmc_clear(pmc);
		return NULL;
	}
	counters->dead |= counters->usable;
	counters->usable = 0;
	pmc->working[UNIT_COUNTERS] = NULL;
	return "this CPU's counters do not count" TRY_INSTEAD;
}

static const char *probe_lbr(struct pmc *pmc)
{
	const struct pmc_backend *backend = pmc_lbr_backend(&pmc->caps);
	struct branch branches[SAMPLE_MAX_BRANCHES];

	if (!backend)
		return pmc->caps.hypervisor
			       ? "the hypervisor offers no branch records; try --machine "
				 "vpmu, or --image on real hardware"
			       : "this CPU has no stack of branch records that is supported";
	if (!backend->probe(pmc))
		return "the registers of the branch records fault";
	pmc->lbr.responding = true;
	pmc->lbr.filter = BRANCHES_KERNEL | BRANCHES_ANY_TYPE;
	backend->set_filter(pmc);
	backend->forget(pmc);
	backend->start(pmc);
	work_briefly();
	backend->stop(pmc);
	if (backend->clear)
		backend->clear(pmc);
	if (!backend->read(pmc, branches, pmc->caps.lbr.depth))
		return "this CPU's branch records stay empty";
	pmc->working[UNIT_LBR] = backend;
	return NULL;
}

/* Only a record can make the slot fire. */
static void probe_precise(struct pmc *pmc)
{
	const struct pmc_backend *backend = caps_amd(&pmc->caps) ? &ibs_backend : &pebs_backend;
	struct event event = {.source = EVENT_GENERIC,
			      .config = GENERIC_CYCLES,
			      .flags = BOTH_RINGS | EVENT_SAMPLED | EVENT_PRECISE};
	struct pmc_slot_info info;
	const char *why;

	if (!pmc->counters.interrupts_work || !backend->probe(pmc))
		return;
	pmc->working[UNIT_PRECISE] = backend;
	if (pmc_add(pmc, &event, &info, &why) != PMC_ADDED || !fires(pmc, &info, 0))
		pmc->working[UNIT_PRECISE] = NULL;
}

static void probe_timer(struct pmc *pmc)
{
	struct event event = {.source = EVENT_TIMER, .flags = BOTH_RINGS | EVENT_SAMPLED};
	struct pmc_slot_info info;
	const char *why;

	pmc->working[UNIT_TIMER] = &timer_backend;
	for (size_t i = 0; i < COUNT_OF(timer_devices); i++)
		if (timer_open(timer_devices[i]) &&
		    pmc_add(pmc, &event, &info, &why) == PMC_ADDED && fires(pmc, &info, TIMEOUT_NS))
			return;
	pmc->working[UNIT_TIMER] = NULL;
}

static void read_caps(struct pmc *pmc)
{
	struct pmu_caps *caps = &pmc->caps;
	uint64_t value;

	*caps = caps_decode(cpuid);
	if (caps->kind == PMU_INTEL) {
		bool readable =
			caps->has_capabilities && rdmsr_checked(IA32_PERF_CAPABILITIES, &value);

		caps_apply_capabilities(caps, readable ? &value : NULL);
	}
	rdmsr_checked(IA32_DEBUGCTL, &pmc->lbr.idle_debug_control);
	pmc->lbr.idle_debug_control &= ~(DEBUGCTL_LBR | DEBUGCTL_BTF | DEBUGCTL_FREEZE_LBRS);
	pmc->has_aperf = caps->has_aperf && rdmsr_checked(IA32_APERF, &value) && value &&
			 rdmsr_checked(IA32_MPERF, &value);

	/* A hypervisor counts only the SMIs that it makes up. */
	pmc->has_smi_count = caps->kind == PMU_INTEL && caps->version >= 3 && !caps->hypervisor &&
			     rdmsr_checked(MSR_SMI_COUNT, &value);
}

void pmc_probe(struct pmc *pmc, unsigned cpu_index, bool tries_precise)
{
	pmc_clear(pmc);
	read_caps(pmc);
	pmc->no_counters = probe_counters(pmc);
	pmc->no_lbr = probe_lbr(pmc);
	if (tries_precise)
		probe_precise(pmc);
	pmc->working[UNIT_TSC] = &tsc_backend;
	pmc->working[UNIT_UNCORE] = uncore_backend.probe(pmc) ? &uncore_backend : NULL;
	if (!cpu_index) {
		boot_pmc = pmc;
		probe_timer(pmc);
	} else if (boot_pmc->working[UNIT_TIMER]) {
		pmc->working[UNIT_TIMER] = boot_pmc->working[UNIT_TIMER] = &shared_timer_backend;
	}
	pmc->spurious_nmi_expected_until = 0;
	pmc_write_description(pmc);
}
