/* The core model, on made-up code and addresses whose costs follow from Skylake's figures. */
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#include "tools/vpmu/core/pipeline.h"

#define ROUNDS    1000
#define BASE      (16 * MIB)
#define HUGE_BASE GIB
#define PAGE      (4 * KIB)

static struct package package;
static struct pipeline *cpu, *other;

/* Page tables that map each address to itself. The first GiB has small pages, and the second huge
 * ones. */
static uint64_t read_entry(uint64_t physical)
{
	const uint64_t present = 1, huge = BIT(7), index = physical % PAGE / sizeof(uint64_t);

	switch (physical / PAGE) {
	case 1:
		return 2 * PAGE | present;
	case 2:
		return (3 + index) * PAGE | present;
	case 3:
		return (512 + index) * PAGE | present;
	case 4:
		return (HUGE_BASE + index * 2 * MIB) | huge | present;
	default:
		return ((physical / PAGE - 512) * 2 * MIB + index * PAGE) | present;
	}
}

static struct paging paging(void)
{
	return (struct paging){.levels = 4, .root = PAGE, .read = read_entry};
}

static int set_up(void **state)
{
	package_init(&package, &uarch_skylake, true, paging);
	cpu = pipeline_new(&package, uarch_skylake.width);
	other = pipeline_new(&package, uarch_skylake.width);
	return 0;
}

static int tear_down(void **state)
{
	pipeline_free(cpu);
	pipeline_free(other);
	package_free(&package);
	return 0;
}

static struct access touch(struct pipeline *pipeline, enum access_kind kind, uint64_t address)
{
	struct access access = {.kind = kind, .address = address};

	hierarchy_access(&pipeline->hierarchy, &access);
	return access;
}

static uint64_t scattered_line(unsigned number)
{
	return HUGE_BASE + (number * GOLDEN_RATIO >> 44) * LINE_SIZE;
}

/* The cycles of a loop whose body is one instruction, twice. Each load misses every cache. */
static uint64_t loop_cycles(const char *code)
{
	struct decoded decoded = decode(&uarch_skylake, (const uint8_t *)code, strlen(code), 0);
	uint64_t before = pipeline_cycles(cpu);
	static unsigned lines;

	for (unsigned i = 0; i < 2 * ROUNDS; i++, lines++) {
		struct access access = {.kind = ACCESS_LOAD,
					.address = scattered_line(lines),
					.instruction = lines};

		if (decoded.memory == MEMORY_LOAD) {
			pipeline_access(cpu, &access, decoded.address);
			pipeline_link_load(cpu, 0, access.address, access.place);
		}
		pipeline_run(cpu, decoded.operations, decoded.operations + decoded.count,
			     decoded.slots);
	}
	pipeline_drain(cpu, 0);
	return pipeline_cycles(cpu) - before;
}

static void test_chains_cost_their_latency_and_the_rest_their_slots(void **state)
{
	assert_in_range(loop_cycles("\x48\x0f\xaf\xc0"), 6000, 6010); /* imul rax, rax */
	assert_in_range(loop_cycles("\x48\x6b\xc3\x07"), 500, 510);   /* imul rax, rbx, 7 */
	assert_in_range(loop_cycles("\x31\xd8"), 2000, 2010);         /* xor eax, ebx */
	assert_in_range(loop_cycles("\x31\xc0"), 500, 510);           /* xor eax, eax */
	assert_in_range(loop_cycles("\xf2\x0f\x58\xc1"), 8000, 8010); /* addsd xmm0, xmm1 */
	assert_in_range(loop_cycles("\xc5\xf3\x5e\xc2"), 8000, 8020); /* vdivsd xmm0, xmm1, xmm2 */
	assert_in_range(loop_cycles("\xff"), 500, 510);               /* half an instruction */
}

static void test_only_independent_misses_overlap(void **state)
{
	assert_in_range(loop_cycles("\x48\x8b\x1b") / 2 / ROUNDS, 215, 230); /* mov rbx, [rbx] */
	assert_in_range(loop_cycles("\x48\x8b\x03") / 2 / ROUNDS, 17, 20);   /* mov rax, [rbx] */
}

static void test_a_load_waits_for_a_recent_store_and_else_for_its_line(void **state)
{
	struct access access = {.kind = ACCESS_LOAD, .address = BASE};

	pipeline_link_store(cpu, 0, BASE);
	pipeline_link_load(cpu, 1, BASE, 0);
	assert_int_equal(cpu->places[LOAD_OPERAND(1)], cpu->places[STORE_OPERAND(0)]);
	pipeline_drain(cpu, 1000);
	pipeline_access(cpu, &access, (uint8_t[]){OPERAND_NONE, OPERAND_NONE});
	pipeline_link_load(cpu, 1, BASE, access.place);
	assert_int_equal(cpu->places[LOAD_OPERAND(1)], READY_LINES + access.place);
}

static void test_l1_drops_its_least_recently_used_line(void **state)
{
	for (uint64_t way = 0; way < 8; way++)
		assert_int_equal(touch(cpu, ACCESS_LOAD, BASE + way * PAGE).source, SOURCE_MEMORY);
	assert_non_null(shortcut_use(&cpu->hierarchy.data, BASE, BASE));
	touch(cpu, ACCESS_LOAD, BASE + 8 * PAGE);
	assert_null(shortcut_use(&cpu->hierarchy.data, BASE + PAGE, BASE + PAGE));
	assert_int_equal(touch(cpu, ACCESS_LOAD, BASE).source, SOURCE_L1);
	assert_int_equal(touch(cpu, ACCESS_LOAD, BASE + PAGE).source, SOURCE_L2);
	assert_int_equal(cpu->events[EVENT_L1D_MISSES], 10);
	assert_int_equal(cpu->events[EVENT_L3_MISSES], 9);
}

static void test_a_huge_page_needs_one_walk(void **state)
{
	for (uint64_t offset = 0; offset < 2 * MIB; offset += PAGE) {
		assert_int_equal(touch(cpu, ACCESS_LOAD, HUGE_BASE + offset).physical,
				 HUGE_BASE + offset);
		assert_int_equal(touch(cpu, ACCESS_STORE, BASE + offset).physical, BASE + offset);
	}
	assert_int_equal(cpu->events[EVENT_LOAD_WALKS], 1);
	assert_int_equal(cpu->events[EVENT_STORE_WALKS], 512);
}

static void test_a_shortcut_goes_with_its_page(void **state)
{
	touch(cpu, ACCESS_LOAD, BASE);
	hierarchy_flush_page(&cpu->hierarchy, BASE);
	assert_null(shortcut_use(&cpu->hierarchy.data, BASE, BASE));
	assert_true(touch(cpu, ACCESS_LOAD, BASE).walked);
	for (uint64_t page = 1; page <= 64; page++)
		touch(cpu, ACCESS_LOAD, BASE + page * PAGE + LINE_SIZE);
	assert_null(shortcut_use(&cpu->hierarchy.data, BASE, BASE));

	struct access access = touch(cpu, ACCESS_LOAD, BASE);
	assert_true(access.source == SOURCE_L1 && access.tlb_missed && !access.walked);
}

static void test_a_written_line_comes_from_its_writer(void **state)
{
	touch(cpu, ACCESS_LOAD, BASE);
	assert_int_equal(touch(other, ACCESS_LOAD, BASE).source, SOURCE_L3);
	touch(other, ACCESS_STORE, BASE);
	assert_null(shortcut_use(&cpu->hierarchy.data, BASE, BASE));
	assert_int_equal(touch(cpu, ACCESS_LOAD, BASE).source, SOURCE_OTHER_CPU);
	assert_int_equal(cpu->events[EVENT_MODIFIED_LOADS], 1);
}

static void test_streams_and_short_strides_are_foreseen(void **state)
{
	static const struct {
		int64_t stride;
		unsigned foreseen;
	} cases[] = {{64, 83}, {-64, 83}, {1024, 83}, {4096, 0}};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct prefetcher prefetcher = {0};
		unsigned foreseen = 0;

		for (int64_t step = 0; step < 100; step++)
			foreseen += prefetcher_lead(&prefetcher, 1,
						    BASE + (uint64_t)(step * cases[i].stride)) ==
				    LEAD_MAX;
		assert_int_equal(foreseen, cases[i].foreseen);
	}
}

static bool is_missed(enum branch_kind kind, uint64_t next, uint64_t to)
{
	return predictor_judge(&cpu->predictor, kind, next, to) == VERDICT_WRONG;
}

/* A period of 0 stands for a branch that goes either way at random. */
static unsigned mispredicts(uint64_t next, unsigned period)
{
	uint64_t random = 1;
	unsigned missed = 0;

	for (unsigned i = 0; i < 10 * ROUNDS; i++) {
		bool taken = period ? i % period : random_next(&random) >> 63;

		missed += is_missed(BRANCH_CONDITIONAL, next, taken ? next - 20 : next);
		is_missed(BRANCH_JUMP, next + 5, next - 20);
	}
	return missed;
}

static void test_patterns_are_learnt_and_chance_is_not(void **state)
{
	assert_in_range(mispredicts(0x1000, 3), 0, 20);
	assert_in_range(mispredicts(0x2000, 25), 0, 40);
	assert_in_range(mispredicts(0x3000, 0), 4700, 5300);
}

static void test_a_return_is_predicted_by_its_call(void **state)
{
	for (uint64_t caller = 0x1000; caller < 0x1010; caller++)
		assert_false(is_missed(BRANCH_CALL, caller, 0x9000));
	for (uint64_t caller = 0x100f; caller > 0x1000; caller--)
		assert_false(is_missed(BRANCH_RETURN, 0x9010, caller));
	assert_true(is_missed(BRANCH_RETURN, 0x9010, 0x5000));
}

static void test_a_mispredict_is_bad_speculation(void **state)
{
	pipeline_run(cpu, NULL, NULL, 8);
	pipeline_mispredict(cpu, 0);
	pipeline_count(cpu);
	assert_int_equal(cpu->events[EVENT_CYCLES], 2 + 16);
	assert_int_equal(cpu->events[EVENT_RETIRING_SLOTS], 8);
	assert_int_equal(cpu->events[EVENT_BAD_SPECULATION_SLOTS], 4 * 16);
	assert_int_equal(cpu->events[EVENT_BACK_END_SLOTS], 0);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_chains_cost_their_latency_and_the_rest_their_slots),
		TEST(test_only_independent_misses_overlap),
		TEST(test_a_load_waits_for_a_recent_store_and_else_for_its_line),
		TEST(test_l1_drops_its_least_recently_used_line),
		TEST(test_a_huge_page_needs_one_walk),
		TEST(test_a_shortcut_goes_with_its_page),
		TEST(test_a_written_line_comes_from_its_writer),
		TEST(test_streams_and_short_strides_are_foreseen),
		TEST(test_patterns_are_learnt_and_chance_is_not),
		TEST(test_a_return_is_predicted_by_its_call),
		TEST(test_a_mispredict_is_bad_speculation),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
