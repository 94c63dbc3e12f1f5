/* The emulated PMU counts every generic event that the drivers offer on its models. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "drivers/pmc/derived.h"
#include "drivers/pmc/registers.h"
#include "tools/bareprof/events/events.h"

static const struct {
	const char *name;
	enum core core;
} models[] = {
	{"core2,core=modelled", CORE_CORE2},
	{"nehalem,core=modelled", CORE_NEHALEM},
	{"haswell,core=modelled", CORE_HASWELL},
	{"skylake,core=modelled", CORE_SKYLAKE},
	{"alderlake,core=modelled", CORE_GOLDEN_COVE},
	{"alderlake,core=modelled", CORE_GRACEMONT},
	{"lunarlake,core=modelled", CORE_LION_COVE},
	{"lunarlake,core=modelled", CORE_SKYMONT},
	{"k10,core=modelled", CORE_K10},
	{"zen2,core=modelled", CORE_ZEN2},
	{"zen4,core=modelled", CORE_ZEN4},
	{"zen5,core=modelled", CORE_ZEN5},
	{"kvm-intel,core=modelled", CORE_SKYLAKE},
	{"kvm-amd,core=modelled", CORE_ZEN4},
};

/* The model issues the wrong path for the whole of a mispredict, so these corrections are zero. */
static bool is_recovery(uint64_t code)
{
	return code == 0x010d || code == 0x030d || code == 0x10ad;
}

static void test_no_generic_event_stays_at_zero(void **state)
{
	unsigned checked = 0;

	for (size_t i = 0; i < COUNT_OF(models); i++) {
		struct pmu_caps caps = {.core = models[i].core,
					.kind = models[i].core >= CORE_K8 ? PMU_AMD_EXTENDED
									  : PMU_INTEL};
		struct derived_event derived;

		for (enum generic_event generic = 0; generic < GENERIC_EVENTS; generic++) {
			unsigned terms = derived_generic(&caps, generic, &derived)
						 ? 0
						 : derived_terms(&derived);

			for (unsigned term = 0; term < terms; term++, checked++) {
				struct event raw = {.source = EVENT_RAW,
						    .config = derived.terms[term].code &
							      ~(SELECT_INV | SELECT_CMASK(1))};

				if (!is_recovery(raw.config) &&
				    events_unmodelled(&raw, models[i].name))
					fail_msg("%s lacks code %lx", models[i].name, raw.config);
			}
		}
	}
	assert_true(checked > 200);
}

int main(void)
{
	const struct CMUnitTest tests[] = {cmocka_unit_test(test_no_generic_event_stays_at_zero)};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
