/*
 * Vendors' names: from the user's folder of lists, then bareprof's own, then libpfm4's. The host
 * cannot know which CPU will run the plan, so a name is looked up in every list, and the kernel
 * picks the code that is for its own core.
 */
#include <perfmon/pfmlib.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/cores.h"
#include "tools/bareprof/events/built_in.h"
#include "tools/bareprof/events/parts.h"
#include "tools/lib/host.h"

/* The ring, interrupt and enable bits, which the kernel sets itself. */
#define CONTROL_BITS  UINT64_C(0x530000)
#define MAX_REGISTERS 8

/* Intel's names for its fixed counters, which libpfm4 has for few cores. */
static const struct {
	const char *name;
	uint64_t config;
} fixed_events[] = {
	{"INST_RETIRED.ANY", 0x0100},
	{"CPU_CLK_UNHALTED.THREAD", 0x0200},
	{"CPU_CLK_UNHALTED.CORE", 0x0200},
	{"CPU_CLK_UNHALTED.REF_TSC", 0x0300},
};

static void start_library(void)
{
	setenv("LIBPFM_ENCODE_INACTIVE", "1", 1);

	int result = pfm_initialize();

	if (result != PFM_SUCCESS)
		fatal("libpfm4 cannot start: %s", pfm_strerror(result));
}

void events_add_code(struct event *event, struct event_code code)
{
	for (size_t i = 0; i < EVENT_MAX_CODES; i++) {
		if (!event->codes[i].cpu) {
			event->codes[i] = code;
			return;
		}
	}
	fatal("'%s' has codes for more than %d CPUs; remove lists that you do not need",
	      event->name, EVENT_MAX_CODES);
}

static bool is_intel_core(const struct event_list *list)
{
	return !list->uncore && (list->cpu & ~CORE_SERVER) < CORE_K8;
}

/* PFM_ERR_TOOMANY is for an event that needs over two registers, and NOTSUPP for a wrong code. */
static int check_encoding(const struct event_list *list, const char *name,
			  const pfm_pmu_encode_arg_t *encoding)
{
	uint64_t *code = encoding->codes;

	if (encoding->count > (is_intel_core(list) ? 2 : 1))
		return PFM_ERR_TOOMANY;
	if (!list->uncore && (*code & CONTROL_BITS) != CONTROL_BITS)
		return PFM_ERR_ATTR_SET;
	*code &= ~CONTROL_BITS;
	if (is_intel_core(list) &&
	    !events_correct(list->cpu, name, *encoding->fstr + strlen(list->name) + strlen("::"),
			    code))
		return PFM_ERR_NOTSUPP;
	return PFM_SUCCESS;
}

/* Returns a PFM_ result. */
static int add_from_list(const struct event_list *list, const char *name, struct event *event)
{
	char *qualified = format_text("%s::%s", list->name, name), *canonical = NULL;
	uint64_t registers[MAX_REGISTERS] = {0};
	pfm_pmu_encode_arg_t encoding = {.size = sizeof(encoding),
					 .codes = registers,
					 .count = MAX_REGISTERS,
					 .fstr = &canonical};
	int result =
		pfm_get_os_event_encoding(qualified, PFM_PLM0 | PFM_PLM3, PFM_OS_NONE, &encoding);

	if (result == PFM_SUCCESS)
		result = check_encoding(list, name, &encoding);
	free(qualified);
	free(canonical);
	if (result != PFM_SUCCESS)
		return result;
	event->source = list->uncore ? EVENT_UNCORE : EVENT_RAW;
	events_add_code(event, (struct event_code){.cpu = list->cpu,
						   .config = registers[0],
						   .config1 = registers[1]});
	return PFM_SUCCESS;
}

static bool add_fixed(const char *name, uint32_t cpu, struct event *event)
{
	for (size_t i = 0; i < COUNT_OF(fixed_events); i++) {
		if (!strcasecmp(name, fixed_events[i].name)) {
			events_add_code(
				event,
				(struct event_code){.cpu = cpu, .config = fixed_events[i].config});
			return true;
		}
	}
	return false;
}

/* Returns the event's code on `cpu`, or NULL. */
static const struct built_in_code *built_in_code(const struct built_in_event *known, uint32_t cpu)
{
	for (size_t i = 0; i < BUILT_IN_CODES; i++)
		FOR_EACH_BIT(bit, known->codes[i].cpus)
			if (built_in_cpus[bit] == cpu)
				return &known->codes[i];
	return NULL;
}

static const struct built_in_code *find_built_in(const char *name, uint32_t cpu)
{
	for (const struct built_in_event *known = built_in_events; known->name; known++)
		if (!strcasecmp(name, known->name))
			return built_in_code(known, cpu);
	return NULL;
}

static bool add_built_in(const char *name, uint32_t cpu, struct event *event)
{
	const struct built_in_code *code = find_built_in(name, cpu);

	if (code)
		events_add_code(event, (struct event_code){.cpu = cpu,
							   .config = code->config,
							   .config1 = code->config1});
	return code;
}

static bool explain(int result, const char *name, struct events_error *error)
{
	if (result == PFM_ERR_TOOMANY)
		return events_fail(error, "'%.100s' needs registers that bareprof does not program",
				   name);
	if (result == PFM_ERR_NOTSUPP)
		return events_fail(error,
				   "libpfm4's code for '%.100s' does not agree with Intel's lists; "
				   "use FILE.json::NAME or a raw code",
				   name);
	if (result == PFM_ERR_NOTFOUND)
		return events_fail(error, "unknown event '%.100s'; try 'bareprof list'", name);
	return events_fail(error, "event '%.100s': %s; try 'bareprof list %.*s'", name,
			   pfm_strerror(result), (int)min_u64(strcspn(name, ".:"), 64), name);
}

bool events_find_vendor(const char *name, struct event *event, struct events_error *error)
{
	const char *colons = strstr(name, "::"), *bare = colons ? colons + 2 : name;
	int failure = PFM_ERR_NOTFOUND;

	if (!colons && add_fixed(name, CORE_ANY_INTEL, event))
		return true;
	/* The only event that counts these needs a value that differs between products. */
	if (!strcasecmp(name, "LLC-store-misses"))
		name = bare = "OCR.DEMAND_RFO.L3_MISS";
	*error->text = '\0';
	if (!colons && !events_find_in_folder(name, event, error))
		return false;
	start_library();
	for (const struct event_list *list = event_lists; list->name; list++) {
		if (colons && (strlen(list->name) != (size_t)(colons - name) ||
			       strncasecmp(name, list->name, strlen(list->name)) != 0))
			continue;
		if ((is_intel_core(list) && add_fixed(bare, list->cpu, event)) ||
		    add_built_in(bare, list->cpu, event))
			continue;

		int result = add_from_list(list, bare, event);

		if (result != PFM_SUCCESS && result != PFM_ERR_NOTFOUND &&
		    failure != PFM_ERR_TOOMANY)
			failure = result;
	}
	return event->codes[0].cpu || (!*error->text && explain(failure, name, error));
}

static int first_event(const char *list)
{
	for (pfm_pmu_t pmu = PFM_PMU_NONE; pmu < PFM_PMU_MAX; pmu++) {
		pfm_pmu_info_t info = {.size = sizeof(info)};

		if (pfm_get_pmu_info(pmu, &info) == PFM_SUCCESS && !strcmp(info.name, list))
			return info.first_event;
	}
	return -1;
}

void events_print_name(const char *name, const char *meaning, const char *pattern)
{
	if (!*pattern || !strcasestr(name, pattern))
		return;

	char *safe_name = safe_text(name), *safe_meaning = safe_text(meaning);

	printf("  %s\n      %s\n", safe_name, safe_meaning);
	free(safe_name);
	free(safe_meaning);
}

void events_print_total(unsigned names, const char *pattern)
{
	if (!*pattern)
		printf("  %u names; 'bareprof list PATTERN' shows those that contain PATTERN\n",
		       names);
}

/* Takes `name`. Returns whether it can be used. */
static bool print_name(const struct event_list *list, char *name, const char *meaning,
		       const char *pattern)
{
	struct event event = {.source = EVENT_RAW};
	bool usable = list->name && !find_built_in(name, list->cpu) &&
		      add_from_list(list, name, &event) == PFM_SUCCESS;

	if (usable)
		events_print_name(name, meaning, pattern);
	free(name);
	return usable;
}

static unsigned print_event(const struct event_list *list, int index, const char *pattern)
{
	pfm_event_info_t event = {.size = sizeof(event)};
	unsigned usable = 0;

	if (pfm_get_event_info(index, PFM_OS_NONE, &event) != PFM_SUCCESS)
		return 0;
	for (int i = 0; i < event.nattrs; i++) {
		pfm_event_attr_info_t mask = {.size = sizeof(mask)};

		if (pfm_get_event_attr_info(index, i, PFM_OS_NONE, &mask) == PFM_SUCCESS &&
		    mask.type == PFM_ATTR_UMASK)
			usable += print_name(list, format_text("%s.%s", event.name, mask.name),
					     mask.desc, pattern);
	}
	return usable ? usable
		      : print_name(list, format_text("%s", event.name), event.desc, pattern);
}

void events_print_vendor(const char *list, const char *pattern)
{
	const struct event_list *known = event_lists;
	unsigned usable = 0;

	while (known->name && strcmp(known->name, list) != 0)
		known++;
	start_library();
	printf("\nVendor events (%s):\n", list);
	for (const struct built_in_event *event = built_in_events; event->name; event++) {
		if (built_in_code(event, known->cpu)) {
			events_print_name(event->name, event->meaning, pattern);
			usable++;
		}
	}
	for (int index = first_event(list); index >= 0; index = pfm_get_event_next(index))
		usable += print_event(known, index, pattern);
	events_print_total(usable, pattern);
}
