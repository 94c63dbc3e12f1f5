/* Event names and branch filters. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

#include "common/cores.h"
#include "tools/bareprof/events/events.h"

#define BOTH (EVENT_USER | EVENT_KERNEL)

static struct event events[PLAN_MAX_EVENTS];
static struct events_error error;

static size_t parse(const char *list)
{
	size_t count = 0;

	if (!events_parse(list, events, &count, &error))
		fail_msg("%s: %s", list, error.text);
	return count;
}

static void assert_event(const char *text, enum event_source source, uint64_t config,
			 uint32_t flags)
{
	assert_int_equal(parse(text), 1);
	assert_int_equal(events->source, source);
	assert_int_equal(events->config, config);
	assert_int_equal(events->flags, flags);
}

static void assert_refused(const char *list, const char *cause)
{
	size_t count = 0;

	assert_false(events_parse(list, events, &count, &error));
	if (!strstr(error.text, cause))
		fail_msg("%s: '%s' does not say '%s'", list, error.text, cause);
}

static uint64_t code_for(uint32_t cpu)
{
	for (size_t i = 0; i < EVENT_MAX_CODES; i++)
		if (events->codes[i].cpu == cpu)
			return events->codes[i].config;
	return 0;
}

static void names_of_perf_and_hwpmc(void **state)
{
	(void)state;
	assert_event("cycles", EVENT_GENERIC, GENERIC_CYCLES, BOTH);
	assert_event("Instructions:U", EVENT_GENERIC, GENERIC_INSTRUCTIONS, EVENT_USER);
	assert_string_equal(events->name, "Instructions:U");
	assert_event("unhalted-cycles:k", EVENT_GENERIC, GENERIC_CYCLES, EVENT_KERNEL);
	assert_event("branch-mispredicts:ku", EVENT_GENERIC, GENERIC_BRANCH_MISSES, BOTH);
	assert_event("task-clock", EVENT_TIMER, 0, BOTH);
	assert_event("msr/tsc/", EVENT_TSC, 0, BOTH);
	assert_event("page-faults:u", EVENT_SOFTWARE, 0, EVENT_USER);
	assert_event("page_fault.write", EVENT_SOFTWARE, 2, BOTH);
	assert_event("USER.Work:u", EVENT_SOFTWARE, SOFTWARE_BY_NAME, EVENT_USER);
	assert_string_equal(events->name, "user.Work:u");
}

static void raw_codes_and_terms(void **state)
{
	(void)state;
	assert_event("r01c4:u", EVENT_RAW, 0x01c4, EVENT_USER);
	assert_event("cpu/event=0x0e,umask=1,inv,cmask=1/k", EVENT_RAW, 0x0180010e, EVENT_KERNEL);
	assert_event("cpu/event=0x1a0,umask=0x1e,name=stalls/", EVENT_RAW, 0x100001ea0, BOTH);
	assert_string_equal(events->name, "stalls");
	assert_event("uncore/event=9,umask=3/", EVENT_UNCORE, 0x0309, BOTH);
	assert_int_equal(parse("cycles/period=1000/u, cpu/event=0xc0,period=7/,tsc"), 3);
	assert_int_equal(events[0].period, 1000);
	assert_int_equal(events[0].flags, EVENT_USER);
	assert_int_equal(events[1].period, 7);
	assert_int_equal(events[2].source, EVENT_TSC);
}

static void mistakes_are_named(void **state)
{
	char many[3 * (PLAN_MAX_EVENTS + 1) + 1] = "cs";

	(void)state;
	assert_refused("", "empty");
	assert_refused("cycles,", "empty");
	assert_refused("cylces", "unknown event 'cylces'");
	assert_refused("cycles:G", "modifier");
	assert_refused("r10000000000000000", "unknown event");
	assert_refused("cpu/umask=1/", "event=");
	assert_refused("cpu/event=0x1000/", "too large");
	assert_refused("cpu/event=-1/", "no number");
	assert_refused("cpu/event=1,in_tx=1/", "in_tx");
	assert_refused("cycles/period=0/", "period");
	assert_refused("user.", "needs a name");
	assert_refused("skl::mem_load_retired", "unit mask");
	assert_refused("nonesuch::inst_retired.any", "unknown event");
	for (size_t i = 0; i < PLAN_MAX_EVENTS; i++)
		memcpy(many + 2 + 3 * i, ",cs", 4);
	assert_refused(many, "more than");
}

static void assert_code(const char *name, uint64_t code)
{
	parse(name);
	assert_int_equal(events->codes[0].config, code);
}

static void vendor_names_have_intels_codes(void **state)
{
	(void)state;
	assert_code("icl::topdown.backend_bound_slots", 0x02a4);
	assert_code("spr::TOPDOWN:BAD_SPEC_SLOTS:c=2", 0x020004a4);
	assert_code("icl::topdown.slots", 0x0400);
	assert_code("skl::unhalted_reference_cycles", 0x0300);
	assert_code("glm::cpu_clk_unhalted.ref", 0x013c);
	assert_code("icx::mem_load_misc_retired.uc", 0x04d4);
	assert_code("ivb::move_elimination.int_eliminated", 0x0158);
	assert_code("ivb::move_elimination.int_not_eliminated", 0x0458);
	assert_code("skl::uops_retired.stall_cycles", 0x018002c2);
	assert_code("skl::uops_retired.all:c=1:i", 0x018001c2);
	assert_refused("icl::topdown.br_mispredict_slots", "Intel's lists");
	assert_refused("spr::int_misc.unknown_branch_cycles", "Intel's lists");
	assert_refused("wsm_dp::mem_uncore_retired.remote_dram", "Intel's lists");
}

static void vendor_names_carry_a_code_for_each_cpu(void **state)
{
	(void)state;
	assert_event("dtlb_load_misses.walk_completed:u", EVENT_RAW, 0, EVENT_USER);
	assert_int_equal(code_for(CORE_SKYLAKE), 0x0e08);
	assert_int_equal(code_for(CORE_GOLDEN_COVE | CORE_SERVER), 0x0e12);
	assert_int_equal(code_for(CORE_ZEN2), 0);
	parse("SKL::UOPS_ISSUED:ANY:c=1:i");
	assert_int_equal(code_for(CORE_SKYLAKE), 0x0180010e);
	assert_int_equal(code_for(CORE_HASWELL), 0);
	parse("inst_retired.any");
	assert_int_equal(code_for(CORE_ANY_INTEL), 0x0100);
	assert_event("unc_llc_miss.any", EVENT_UNCORE, 0, BOTH);
	assert_int_equal(code_for(CORE_NEHALEM), 0x0309);
}

static void assert_configs(const char *name, uint64_t config, uint64_t config1)
{
	assert_code(name, config);
	assert_int_equal(events->codes[0].config1, config1);
}

static void current_cores_have_names(void **state)
{
	(void)state;
	parse("mem_load_uops_retired.l2_miss");
	assert_int_equal(code_for(CORE_GRACEMONT), 0x10d1);
	assert_int_equal(code_for(CORE_SKYMONT), 0x80d1);
	assert_int_equal(code_for(CORE_LION_COVE), 0);
	parse("EX_RET_BRN_MISP");
	assert_int_equal(code_for(CORE_ZEN5), 0x00c3);
	assert_event("llc-load-misses", EVENT_GENERIC, GENERIC_LLC_LOAD_MISSES, BOTH);
}

static void second_registers_get_their_values(void **state)
{
	(void)state;
	assert_configs("skl::frontend_retired.dsb_miss", 0x01c6, 0x11);
	assert_configs("adl_glc::ocr.demand_rfo.l3_miss", 0x012a, 0x3fbfc00002);
	assert_configs("gnr::ocr.demand_rfo.l3_miss", 0x012a, 0x3f3fc00002);
	assert_event("cpu/event=0xb7,umask=1,offcore_rsp=0x10001/", EVENT_RAW, 0x01b7, BOTH);
	assert_int_equal(events->config1, 0x10001);
	assert_refused("cycles/ldlat=3/", "takes no term");
}

static void write_file(const char *path, const char *text)
{
	FILE *file = fopen(path, "we");

	assert_non_null(file);
	fputs(text, file);
	fclose(file);
}

static void names_from_a_perfmon_file(void **state)
{
	char folder[] = "/tmp/events-XXXXXX";

	(void)state;
	assert_int_equal(chdir(mkdtemp(folder)), 0);
	assert_refused("./new.json::A.B", "No such file");
	write_file("new.json", "{\"Events\": [\n{");
	assert_refused("./new.json::A.B", "new.json:2");
	write_file("new.json",
		   "{\"Events\": [{\"EventName\": \"A.B\", \"EventCode\": \"0xd1\", \"UMask\": "
		   "\"0x40\","
		   "\"UMaskExt\": \"0x01\", \"CounterMask\": \"2\", \"Counter\": \"0,1,9\"},"
		   "{\"EventName\": \"OLD\", \"EventCode\": \"0xA\", \"Counter\": \"Fixed counter "
		   "1\"},"
		   "{\"EventName\": \"OCR\", \"EventCode\": \"0x2a\", \"MSRIndex\": "
		   "\"0x1a6,0x1a7\"}]}");
	assert_refused("./new.json::A.B", "mapfile.csv");
	write_file("mapfile.csv",
		   "Family-model,Version,Filename,EventType,Core Type,Native Model ID\r\n"
		   "GenuineIntel-6-CC,V1,/X/events/new.json,hybridcore,0x20,0x000004,Atom\r\n"
		   "GenuineIntel-6-CC,V1,/X/events/renew.json,hybridcore,0x40,0x000004,Core\r\n"
		   "GenuineIntel-19-1,V1,/X/events/new.json,core,,,\r\n");
	assert_int_equal(parse("./new.json::a.b:u,cycles"), 2);
	assert_string_equal(events->name, "a.b:u");
	assert_int_equal(code_for(core_of_model(6, 0xcc, 0x20000004)), 0x0100020040d1);
	assert_int_equal(code_for(core_of_model(6, 0xcc, 0x40000004)), 0);
	assert_int_equal(code_for(core_of_model(19, 1, 0)), 0x0100020040d1);
	assert_int_equal(events->codes[0].counters, 0x203);
	assert_refused("new.json::OLD", "no code");
	assert_refused("new.json::OCR", "second register");
	assert_refused("new.json::A.C", "no event 'A.C'");
	assert_int_equal(unlink("new.json") | unlink("mapfile.csv") | rmdir(folder), 0);
}

static void the_emulated_pmu_is_spared_what_it_leaves_at_zero(void **state)
{
	(void)state;
	parse("cache-misses,branches:u,r00c2,mem_load_retired.l1_miss,inst_retired.any_p");
	assert_non_null(events_unmodelled(&events[0], "zen4"));
	assert_null(events_unmodelled(&events[1], "zen4"));
	assert_null(events_unmodelled(&events[2], "zen4"));
	assert_non_null(events_unmodelled(&events[2], "skylake"));
	assert_non_null(events_unmodelled(&events[3], "skylake"));
	assert_null(events_unmodelled(&events[4], "skylake"));
}

static void branch_filters(void **state)
{
	uint32_t filter;

	(void)state;
	assert_true(events_parse_branches("any", &filter, &error));
	assert_int_equal(filter, BRANCHES_USER | BRANCHES_KERNEL | BRANCHES_ANY_TYPE);
	assert_true(events_parse_branches("cond,U,ind_call", &filter, &error));
	assert_int_equal(filter, BRANCHES_USER | BRANCHES_CONDITIONAL | BRANCHES_INDIRECT_CALL);
	assert_false(events_parse_branches("any,in_tx", &filter, &error));
	assert_non_null(strstr(error.text, "'in_tx'"));
}

/* Under the sanitizers. */
static void any_text_is_parsed_or_refused(void **state)
{
	static const char *const pieces[] = {"cpu", "/", ",",     ":",  "u",    "=",  "event",
					     "r",   "1", "user.", "cs", "name", "::", " "};
	uint64_t seed = 1;

	(void)state;
	for (unsigned round = 0; round < 3000; round++) {
		char text[128] = "";
		size_t count = 0;

		for (uint64_t left = random_next(&seed) % 12, length = 0; left; left--)
			length += (size_t)snprintf(text + length, sizeof(text) - length, "%s",
						   pieces[random_next(&seed) % COUNT_OF(pieces)]);
		error.text[0] = '\0';
		assert_true(events_parse(text, events, &count, &error) ? count && events->name[0]
								       : error.text[0]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(names_of_perf_and_hwpmc),
		cmocka_unit_test(raw_codes_and_terms),
		cmocka_unit_test(mistakes_are_named),
		cmocka_unit_test(vendor_names_carry_a_code_for_each_cpu),
		cmocka_unit_test(vendor_names_have_intels_codes),
		cmocka_unit_test(current_cores_have_names),
		cmocka_unit_test(second_registers_get_their_values),
		cmocka_unit_test(names_from_a_perfmon_file),
		cmocka_unit_test(the_emulated_pmu_is_spared_what_it_leaves_at_zero),
		cmocka_unit_test(branch_filters),
		cmocka_unit_test(any_text_is_parsed_or_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
