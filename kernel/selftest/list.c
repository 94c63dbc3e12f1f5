/* The `list` command: what this machine can count, and what each generic name means on it. */
#include "drivers/pmc/derived.h"
#include "kernel/selftest/harness.h"
#include "kernel/selftest/selftest.h"

#define NAME_COLUMN 26

#define GENERIC_NAME(symbol, name) name,
static const char *const generic_names[] = {GENERIC_EVENT_LIST(GENERIC_NAME)};

#define SOFTWARE_ROW(symbol, name, meaning) {name, meaning},
static const char *const software_events[][2] = {
	{"page-faults", "the same as PAGE_FAULT.ALL"},
	SOFTWARE_EVENTS(SOFTWARE_ROW){SOFTWARE_USER_PREFIX "NAME",
				      "fired by the program, through bareprof.h"},
};

/* Printed before the next event that matches. */
static const char *heading;

static bool matches(const char *name)
{
	const char *pattern = selftest_details.pattern;

	for (;; name++) {
		size_t i = 0;

		while (name[i] && ascii_lower(name[i]) == ascii_lower(pattern[i]))
			i++;
		if (!pattern[i] || !*name)
			return !pattern[i];
	}
}

static void show(const char *name, const char *meaning, const char *code)
{
	char column[NAME_COLUMN + 1];

	if (!matches(name))
		return;
	if (heading)
		print("\n%s\n", heading);
	heading = NULL;
	format(column, sizeof(column), "%s                          ", name);
	print("  %s%s%s\n", column, meaning, code);
}

/* Such as " [4 x r003c - r019c]". */
static void format_terms(const struct derived_event *derived, char *text, size_t size)
{
	size_t length = format(text, size, " [");

	for (unsigned i = 0; i < derived_terms(derived); i++) {
		const struct term *term = &derived->terms[i];
		int32_t times = term->factor < 0 ? -term->factor : term->factor;

		length += format(text + length, size - length, "%s",
				 term->factor < 0 ? " - "
				 : i              ? " + "
						  : "");
		if (times > 1)
			length += format(text + length, size - length, "%d x ", times);
		length += format(text + length, size - length, "r%04lx", term->code);
	}
	format(text + length, size - length, "]");
}

static bool can_add(struct pmc *pmc, enum event_source source, uint64_t config, uint32_t flags)
{
	struct event event = {.source = source, .config = config, .flags = BOTH_RINGS | flags};
	struct pmc_slot_info info;
	const char *why;
	bool added = pmc_add(pmc, &event, &info, &why) == PMC_ADDED;

	pmc_clear(pmc);
	return added;
}

static void list_generic(struct pmc *pmc)
{
	uint64_t absent = 0;

	heading = "Hardware events:";
	for (enum generic_event event = 0; event < GENERIC_EVENTS; event++) {
		struct derived_event derived;
		char code[128] = "";

		if (selftest_details.unmodelled & BIT(event) ||
		    !can_add(pmc, EVENT_GENERIC, event, 0) ||
		    derived_generic(&pmc->caps, event, &derived)) {
			absent |= BIT(event);
			continue;
		}
		if (pmc->caps.kind != PMU_NETBURST)
			format_terms(&derived, code, sizeof(code));
		show(generic_names[event], derived.meaning, code);
	}
	if (can_add(pmc, EVENT_UNCORE, UNCORE_CYCLES, 0))
		show("uncore-cycles", "cycles of the package's uncore", "");
	if (pmc->working[UNIT_PRECISE] &&
	    !(selftest_details.unmodelled & BIT(GENERIC_CACHE_MISSES))) {
		show("mem-loads", "loads with their address, source and latency; sampled only", "");
		show("mem-stores", "stores with their address; sampled only", "");
	}
	heading = "Not on this core:";
	FOR_EACH_BIT(event, pmc->no_counters ? 0 : absent)
		show(generic_names[event],
		     selftest_details.unmodelled & BIT(event) ? "not emulated" : "no such event",
		     "");
}

static void list_vendor_lists(const struct pmc *pmc)
{
	bool found = false;

	for (const struct event_list *list = event_lists; list->name; list++) {
		if (list->cpu == caps_cpu(&pmc->caps) &&
		    pmc->working[list->uncore ? UNIT_UNCORE : UNIT_COUNTERS]) {
			print(LIST_VENDOR_LINE "%s\n", list->name);
			found = true;
		}
	}
	if (!found && !pmc->no_counters && pmc->caps.kind != PMU_NETBURST)
		print("libpfm4 has no list for it; use raw codes%s\n",
		      caps_amd(&pmc->caps) ? ""
					   : ", or FILE.json::NAME with Intel's perfmon files");
}

static void list_core(void *argument)
{
	struct cpu *cpu = argument;
	struct pmc *pmc = &cpu->pmc;
	uint32_t cpu_type;
	char id[64];

	ASSERT(cpu == this_cpu());
	pmc_cpu_id(pmc, id, &cpu_type);
	print("%sCPU %u, %s\n%s\n", cpu->index ? "\n" : "", cpu->index, id, pmc_describe(pmc));
	if (pmc->no_counters)
		print("No hardware events: %s\n", pmc->no_counters);
	if (caps_quirk(&pmc->caps, QUIRK_SIBLING_LEAK))
		print("With SMT on, events D0 to D3 leak into the other thread's counters.\n");
	list_vendor_lists(pmc);
	list_generic(pmc);
}

uint32_t selftest_list(const struct plan *plan)
{
	ASSERT(this_cpu()->index == 0);
	selftest_read_details(plan);
	for (unsigned i = 0; i < cpu_count(); i++)
		if (first_of_its_kind(cpu_at(i)))
			cpu_call(cpu_at(i), list_core, cpu_at(i));
	heading = "Time:";
	show("tsc", "ticks of the time-stamp counter; counted only", "");
	show("timer", "nanoseconds", cpu_at(0)->pmc.working[UNIT_TIMER] ? "" : "; counted only");
	heading = "Software events:";
	for (size_t i = 0; i < COUNT_OF(software_events); i++)
		show(software_events[i][0], software_events[i][1], "");
	return 0;
}
