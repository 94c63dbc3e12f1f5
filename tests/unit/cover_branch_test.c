/* The tracer's few opcodes, against Zydis on random instructions. */
#include <Zydis/Zydis.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include "kernel/cover/branch.h"

#include <cmocka.h>

static bool always_branches(const ZydisDecodedInstruction *decoded)
{
	ZydisInstructionCategory category = decoded->meta.category;

	return category == ZYDIS_CATEGORY_UNCOND_BR || category == ZYDIS_CATEGORY_CALL ||
	       category == ZYDIS_CATEGORY_RET;
}

static void agrees_with_zydis(void **state)
{
	uint64_t random = 1, branches = 0;
	ZydisDecodedInstruction decoded;
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	for (int round = 0; round < 500000; round++) {
		uint64_t words[] = {random_next(&random), random_next(&random)};
		const uint8_t *code = (const uint8_t *)words;

		if (ZYAN_FAILED(
			    ZydisDecoderDecodeInstruction(&decoder, NULL, code, 15, &decoded)) ||
		    decoded.encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY ||
		    decoded.meta.isa_ext == ZYDIS_ISA_EXT_RTM)
			continue;
		bool always = always_branches(&decoded);
		bool conditional = decoded.meta.category == ZYDIS_CATEGORY_COND_BR;

		assert_int_equal(branch_was_taken(code, decoded.length), always);
		assert_int_equal(branch_was_taken(code, 0), always || conditional);
		assert_int_equal(branch_was_taken(code, 100), always || conditional);
		branches += always || conditional;
	}
	assert_true(branches > 10000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {cmocka_unit_test(agrees_with_zydis)};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
