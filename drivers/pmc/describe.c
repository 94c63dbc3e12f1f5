/* Describes for the user what the probe found. */
#include "drivers/pmc/registers.h"
#include "drivers/pmc/timer.h"

#define PMCLOG_CPU_AMD 0x01

struct text {
	char *at, *last;
};

static void add_text(struct text *text, const char *words)
{
	while (*words && text->at < text->last)
		*text->at++ = *words++;
	*text->at = '\0';
}

static void add_number(struct text *text, uint64_t number, unsigned base)
{
	if (number >= base)
		add_number(text, number / base, base);
	add_text(text, (char[]){"0123456789ABCDEF"[number % base], '\0'});
}

static void add_count(struct text *text, const char *before, uint64_t counters, const char *after)
{
	if (!counters)
		return;
	add_text(text, before);
	add_number(text, count_bits(counters), 10);
	add_text(text, after);
}

static void add_counters(struct text *text, const struct pmc *pmc)
{
	static const char *const kinds[] = {
		[PMU_NONE] = "no PMU",
		[PMU_INTEL] = "architectural PMU version ",
		[PMU_NETBURST] = "NetBurst PMU",
		[PMU_AMD_LEGACY] = "legacy PMU",
		[PMU_AMD_EXTENDED] = "PerfCtrExtCore",
		[PMU_AMD_V2] = "PerfMonV2",
	};
	const struct pmc_counters *counters = &pmc->counters;

	add_text(text, kinds[pmc->caps.kind]);
	if (pmc->caps.kind == PMU_INTEL)
		add_number(text, pmc->caps.version, 10);
	add_count(text, ", ", counters->usable & GENERAL_COUNTERS, " general counters");
	add_count(text, ", ", counters->usable & ~GENERAL_COUNTERS, " fixed counters");
	add_count(text, ", ", counters->firmware, " counters held by the firmware");
	add_count(text, ", ", counters->starved, " taken by the host (try kernel.nmi_watchdog=0)");
	add_count(text, ", ", pmc->caps.unsafe, " counter left to TSX");
	add_count(text, ", ", counters->dead, " counters that do not work");
	if (counters->usable && !counters->interrupts_work)
		add_text(text, ", no overflow interrupts");
}

void pmc_write_description(struct pmc *pmc)
{
	struct text text = {pmc->description, &pmc->description[sizeof(pmc->description) - 1]};

	add_text(&text, pmc->caps.core && pmc->caps.kind ? core_traits(pmc->caps.core)->name
							 : pmc->caps.vendor);
	add_text(&text, ": ");
	add_counters(&text, pmc);
	if (pmc->working[UNIT_LBR]) {
		add_text(&text, ", ");
		add_number(&text, pmc->caps.lbr.depth, 10);
		add_text(&text, pmc->caps.lbr.freezes ? " branch records"
						      : " branch records (user mode only)");
	}
	if (pmc->working[UNIT_PRECISE])
		add_text(&text, caps_amd(&pmc->caps) ? ", IBS" : ", PEBS");
	if (pmc->working[UNIT_UNCORE])
		add_text(&text, ", uncore");
	add_text(&text, "; timer: ");
	add_text(&text, pmc->working[UNIT_TIMER] ? timer_source.device.name : "none");
}

const char *pmc_describe(const struct pmc *pmc)
{
	return pmc->description;
}

const char *pmc_trouble(const struct pmc *pmc)
{
	const struct pmc_counters *counters = &pmc->counters;

	if (counters->dead || counters->firmware || counters->starved ||
	    (counters->usable && !counters->interrupts_work))
		return pmc->description;
	return NULL;
}

/* FreeBSD's reader names events by the CPU's id. It needs the type only for AMD's events. */
void pmc_cpu_id(const struct pmc *pmc, char id[64], uint32_t *cpu_type)
{
	struct text text = {id, &id[63]};

	add_text(&text, pmc->caps.vendor);
	add_text(&text, "-");
	add_number(&text, pmc->caps.family, 10);
	add_text(&text, pmc->caps.model < 0x10 ? "-0" : "-");
	add_number(&text, pmc->caps.model, 16);
	add_text(&text, "-");
	add_number(&text, pmc->caps.stepping, 16);
	*cpu_type = caps_amd(&pmc->caps) ? PMCLOG_CPU_AMD : PMCLOG_CPU_GENERIC;
}
