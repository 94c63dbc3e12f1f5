/*
 * The stack walk, on stacks built by running made-up functions of every sort of frame.
 * The stack is a heap block of exactly the window's size, so ASan sees any read outside it.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "kernel/profile/unwind.h"

#define CODE        UINT64_C(0x400000)
#define SORT_SIZE   UINT64_C(0x1000) /* so frames of different sorts collide in the caches */
#define STACK_WORDS 16384
#define MAX_DEPTH   700

enum sort {
	PLAIN,
	SAVES_RBP,
	SAVES_RBX,
	FRAMED,
	NO_TABLE,
	REALIGNED,
	BY_RBX,
	SIGNAL,
	OUTERMOST,
	UNSUPPORTED,
	SORTS
};

#define ON_STACK .return_in = UNWIND_RETURN_ON_STACK

static const struct unwind_rule rules[SORTS + 1] = {
	[1 + PLAIN] = {UNWIND_REGISTER, UNWIND_RSP, ON_STACK, .offset = 24},
	[1 + SAVES_RBP] = {UNWIND_REGISTER, UNWIND_RSP, ON_STACK, .offset = 32, .rbp = -24},
	[1 + SAVES_RBX] = {UNWIND_REGISTER, UNWIND_RSP, ON_STACK, .offset = 16, .rbx = -16},
	[1 + FRAMED] = {UNWIND_REGISTER, UNWIND_RBP, ON_STACK, .offset = 16, .rbp = -16},
	[1 + REALIGNED] = {UNWIND_INDIRECT, UNWIND_RBP, ON_STACK, .offset = -8,
			   .rbp = UNWIND_AT_RBP},
	[1 + BY_RBX] = {UNWIND_REGISTER, UNWIND_RBX, ON_STACK, .offset = 16, .rbx = -16},
	[1 + SIGNAL] = {UNWIND_SIGNAL},
	[1 + OUTERMOST] = {UNWIND_OUTERMOST},
	[1 + UNSUPPORTED] = {UNWIND_UNSUPPORTED},
};

static struct unwinder unwinder;
static uint64_t *stack;
static struct trap_frame cpu;
static uint64_t truth[MAX_DEPTH],
	frames[PMCLOG_MAX_FRAMES + UNWIND_SLACK]; /* outermost first; leaf first */
static size_t depth;
static uint64_t seed;
static const char *code_bytes;

static const uint8_t *find_code(const struct unwinder *self, uint64_t address)
{
	return code_bytes && address - cpu.rip < strlen(code_bytes)
		       ? (const uint8_t *)code_bytes + (address - cpu.rip)
		       : NULL;
}

static int set_up(void **state)
{
	static struct unwind_code code = {CODE + 0x10000, CODE + 0x10000 + SORTS * SORT_SIZE,
					  0x10000, NULL};
	static const struct unwind_map map = {1, &code};
	size_t blocks = unwind_block_count(SORTS * SORT_SIZE);
	struct unwind_table *table =
		calloc(1, sizeof(*table) + sizeof(rules) + blocks * 4 + (SORTS + 1) * 8);

	*table = (struct unwind_table){CODE, SORTS * SORT_SIZE, SORTS + 1, SORTS + 1, 0};
	memcpy(table->rules, rules, sizeof(rules));
	for (size_t i = 0; i < COUNT_OF(rules); i++)
		table->rules[i].is_plain = unwind_is_plain(&rules[i]);
	for (size_t i = 0; i < blocks; i++)
		((uint32_t *)unwind_blocks(table))[i] = i * UNWIND_BLOCK / SORT_SIZE;
	for (uint32_t i = 0; i <= SORTS; i++)
		((struct unwind_row *)unwind_rows(table))[i] =
			(struct unwind_row){i * SORT_SIZE, i < SORTS ? i + 1 : 0};
	code.table = *state = table;
	stack = malloc(STACK_WORDS * sizeof(*stack));
	unwinder = (struct unwinder){.map = &map, .find_code = find_code};
	unwind_forget(&unwinder);
	seed = 1;
	code_bytes = NULL;
	return 0;
}

static int tear_down(void **state)
{
	free(*state);
	free(stack);
	return 0;
}

static uint64_t push(uint64_t value)
{
	cpu.rsp -= 8;
	*(uint64_t *)cpu.rsp = value;
	return cpu.rsp;
}

static void reserve(uint64_t words)
{
	while (words--)
		push(CODE + 0x10000 +
		     random_next(&seed) % (SORTS * SORT_SIZE)); /* stale return addresses */
}

/* Calls a function of this sort, and runs its prologue. */
static void call(enum sort sort)
{
	uint64_t cfa = cpu.rsp;

	if (sort == SIGNAL) {
		struct trap_frame interrupted = cpu;

		reserve(16);
		push(interrupted.rip), push(interrupted.rsp), reserve(3), push(interrupted.rbx),
			push(interrupted.rbp), reserve(15);
	} else if (depth) {
		push(cpu.rip + 1);
	}
	if (sort == PLAIN) {
		reserve(2);
	} else if (sort == SAVES_RBP) {
		reserve(1), push(cpu.rbp), reserve(1), cpu.rbp = random_next(&seed);
	} else if (sort == SAVES_RBX) {
		push(cpu.rbx), cpu.rbx = random_next(&seed);
	} else if (sort == FRAMED || sort == NO_TABLE) {
		cpu.rbp = push(cpu.rbp), reserve(random_next(&seed) % 4);
	} else if (sort == REALIGNED) {
		reserve(random_next(&seed) % 4), cpu.rbp = push(cpu.rbp), push(cfa), reserve(2);
	} else if (sort == BY_RBX) {
		cpu.rbx = push(cpu.rbx), reserve(random_next(&seed) % 8);
	}
	cpu.rip = CODE + 0x10000 + sort * SORT_SIZE + 16 + random_next(&seed) % 4 * 8;
	truth[depth++] = cpu.rip + 1;
}

static void start_thread(void)
{
	cpu = (struct trap_frame){.rsp = (uint64_t)(stack + STACK_WORDS), .rbp = 0};
	unwinder.windows[0].start = (uint64_t)stack;
	unwinder.windows[0].end = cpu.rsp;
	depth = 0;
	call(OUTERMOST);
	reserve(2);
}

static struct unwind_result walk(void)
{
	return unwind(&unwinder, &cpu, cpu.rip + 1, frames, frames + PMCLOG_MAX_FRAMES);
}

/* Twice: with the caches as they are, and warm. */
static void expect_chain(size_t count, enum chain_end why)
{
	for (unsigned round = 0; round < 2; round++) {
		struct unwind_result result = walk();

		assert_int_equal(result.why, why);
		assert_int_equal(result.end - frames, count);
		for (size_t i = 0; i < count; i++)
			assert_int_equal(frames[i], truth[depth - 1 - i]);
	}
}

/* Code without a table says nothing of RBX, so no frame above it may depend on that. */
static void call_at_random(size_t count)
{
	bool needs_rbx = false;

	for (enum sort sort = OUTERMOST; depth < count;) {
		enum sort next = random_next(&seed) % 3 ? sort : random_next(&seed) % (SIGNAL + 1);

		if (next == OUTERMOST || (next == NO_TABLE && needs_rbx))
			next = PLAIN;
		needs_rbx |= next == BY_RBX;
		call(sort = next);
	}
}

static void test_any_mix_of_frames_is_walked_to_its_end(void **state)
{
	for (unsigned round = 0; round < 3000; round++) {
		start_thread();
		call_at_random(1 + random_next(&seed) % 60);
		expect_chain(depth, CHAIN_COMPLETE);
	}
}

static void test_deep_chains_keep_their_innermost_frames(void **state)
{
	for (enum sort sort = PLAIN; sort <= REALIGNED; sort++) {
		for (size_t count = PMCLOG_MAX_FRAMES - 2; count < PMCLOG_MAX_FRAMES + 20;
		     count++) {
			for (start_thread(); depth < count;)
				call(sort);
			expect_chain(min_u64(count, PMCLOG_MAX_FRAMES),
				     count > PMCLOG_MAX_FRAMES ? CHAIN_CUT : CHAIN_COMPLETE);
		}
	}
}

static void test_prologues_and_epilogues_without_a_table(void **state)
{
	static const struct {
		const char *bytes;
		bool has_pushed;
	} edges[] = {{"\x55", false},        {"\xf3\x0f\x1e\xfa\x55", false},
		     {"\x48\x89\xe5", true}, {"\x48\x8b\xec", true},
		     {"\xc3", false},        {"\xf3\xc3", false},
		     {"\xc2\x08", false}};

	for (size_t i = 0; i < COUNT_OF(edges); i++) {
		start_thread();
		call(FRAMED);
		call(NO_TABLE);
		push(cpu.rip + 1);
		if (edges[i].has_pushed)
			push(cpu.rbp);
		cpu.rip = CODE + 0x10000 + NO_TABLE * SORT_SIZE + 0x100;
		truth[depth++] = cpu.rip + 1;
		code_bytes = edges[i].bytes;
		expect_chain(4, CHAIN_COMPLETE);
	}
}

static void test_each_kind_of_damage_has_its_reason(void **state)
{
	start_thread(), call(FRAMED), call(FRAMED);
	*(uint64_t *)cpu.rbp = cpu.rbp;
	expect_chain(2, CHAIN_BAD_FRAME);
	cpu.rbp = (uint64_t)(stack + STACK_WORDS) - 8;
	expect_chain(1, CHAIN_NO_STACK);
	cpu.rbp = UINT64_MAX - 7;
	expect_chain(1, CHAIN_BAD_FRAME);

	start_thread(), call(PLAIN), call(PLAIN);
	((uint64_t *)cpu.rsp)[2] = 0xdeadbeef;
	expect_chain(1, CHAIN_NOT_CODE);
	assert_int_equal(unwinder.stray_frame, 0xdeadbeef);
	assert_int_equal(unwinder.stray_sp, cpu.rsp + 24);
	cpu.rsp = 0x1000;
	expect_chain(1, CHAIN_NO_STACK);

	start_thread(), call(UNSUPPORTED), call(PLAIN);
	expect_chain(2, CHAIN_BAD_RULE);
}

static void test_damage_never_leads_outside_the_window(void **state)
{
	unsigned broken = 0;

	for (unsigned round = 0; round < 5000; round++) {
		start_thread();
		call_at_random(20);
		unwinder.windows[0].start = cpu.rsp;
		for (unsigned i = 0; i < 4; i++) {
			uint64_t *word =
				(uint64_t *)cpu.rsp +
				random_next(&seed) % ((unwinder.windows[0].end - cpu.rsp) / 8);

			*word = random_next(&seed) % 2
					? unwinder.windows[0].end - 64 + random_next(&seed) % 128
					: random_next(&seed);
		}
		struct unwind_result result = walk();

		assert_in_range(result.end - frames, 1, PMCLOG_MAX_FRAMES);
		assert_int_equal(frames[0], cpu.rip + 1);
		broken += result.why != CHAIN_COMPLETE;
	}
	assert_in_range(broken, 1000, 4900);
}

static bool open_upper_half(struct unwinder *self, uint64_t address)
{
	self->windows[1].start = self->windows[0].end;
	self->windows[1].end = (uint64_t)(stack + STACK_WORDS);
	return true;
}

static void test_a_walk_crosses_into_a_window_once_it_is_opened(void **state)
{
	start_thread(), call(PLAIN), call(FRAMED);
	unwinder.windows[0].end = cpu.rsp;
	call(PLAIN), call(PLAIN);
	expect_chain(3, CHAIN_NO_STACK);
	unwinder.open_window = open_upper_half;
	expect_chain(5, CHAIN_COMPLETE);
}

static void test_code_that_has_gone_is_forgotten(void **state)
{
	start_thread(), call(PLAIN), call(FRAMED);
	expect_chain(3, CHAIN_COMPLETE);
	unwinder.map = NULL;
	unwind_forget(&unwinder);
	expect_chain(1, CHAIN_NOT_CODE);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_any_mix_of_frames_is_walked_to_its_end),
		TEST(test_deep_chains_keep_their_innermost_frames),
		TEST(test_prologues_and_epilogues_without_a_table),
		TEST(test_each_kind_of_damage_has_its_reason),
		TEST(test_damage_never_leads_outside_the_window),
		TEST(test_a_walk_crosses_into_a_window_once_it_is_opened),
		TEST(test_code_that_has_gone_is_forgotten),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
