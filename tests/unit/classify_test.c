/* How the emulated PMU tells branches and its own instructions from their bytes. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

#include "tools/vpmu/plugin/classify.h"

static void classifies_through_prefixes(void **state)
{
	(void)state;
	static const struct {
		const char *bytes;
		int class;
	} cases[] = {
		{"\x48", CLASS_PLAIN}, /* dec eax */
		{"\xf3\x90", CLASS_PLAIN},
		{"\xa4", CLASS_PLAIN},
		{"\xf3\x0f\x1e\xfa", CLASS_PLAIN},
		{"\xff\xc0", CLASS_PLAIN},
		{"\xf3\x48\xab", CLASS_REPEATED},
		{"\xf3\xc3", BRANCH_RETURN},
		{"\x3e\x41\xff\xe3", BRANCH_INDIRECT_JUMP},
		{"\x41\xff\xd4", BRANCH_INDIRECT_CALL},
		{"\xf2\x0f\x85\x01\x01\x01\x01", BRANCH_CONDITIONAL},
		{"\x48\x0f\x07", BRANCH_FAR},
		{"\xcd\x80", CLASS_SOFTWARE_INTERRUPT},
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_int_equal(classify((const uint8_t *)cases[i].bytes, strlen(cases[i].bytes)),
				 cases[i].class);
}

int main(void)
{
	const struct CMUnitTest tests[] = {cmocka_unit_test(classifies_through_prefixes)};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
