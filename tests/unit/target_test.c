/* The target's parser, tunnel and cache. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

#include "common/plan.h"
#include "tests/unit/scripted_host.h"

#define SECRET      "a secret of the user's"
#define HEADER_SIZE offsetof(struct message, bytes)
#define FIRST_SIZE  (HEADER_SIZE + sizeof(struct payload_sizes))

static const uint8_t plan[PLAN_PAGE] = SECRET;
static const struct piece pieces[] = {{{1}, PLAN_PAGE}, {{2}, sizeof("kernel")}};

static void send(enum message_kind kind, const void *data, size_t size)
{
	assert_true(tunnel_send(&script.host, kind, data, size));
}

static void begin(uint8_t key, uint64_t plan_size, uint64_t kernel_size)
{
	script_begin(key, 0);
	send(MESSAGE_BEGIN, &(struct payload_sizes){plan_size, kernel_size},
	     sizeof(struct payload_sizes));
}

/* Returns where the message that starts the run ends. */
static size_t write_run(uint8_t key, bool with_pieces)
{
	begin(key, pieces[0].size, pieces[1].size);
	send(MESSAGE_OFFER, pieces, sizeof(pieces));
	if (with_pieces) {
		send(MESSAGE_PIECE, plan, pieces[0].size);
		send(MESSAGE_PIECE, "kernel", pieces[1].size);
	}
	send(MESSAGE_RUN, NULL, 0);
	send(MESSAGE_BYE, NULL, 0);
	return script.to_target.size - HEADER_SIZE;
}

static const uint8_t *expect(enum message_kind kind, size_t size)
{
	assert_null(tunnel_receive(&script.host));
	assert_int_equal(script.host.message.kind, kind);
	assert_int_equal(script.host.message.size, size);
	return script.host.message.bytes;
}

static void expect_nothing_run(uint8_t nonce, const char *cause)
{
	const char *problem = script_play(nonce);

	assert_non_null(problem);
	assert_non_null(strstr(problem, cause));
	assert_int_equal(script.service.runs, 0);
}

static int boot(void **state)
{
	(void)state;
	script_boot();
	return 0;
}

static void test_a_second_run_comes_from_the_cache(void **state)
{
	(void)state;
	for (int run = 0; run < 2; run++) {
		memset(script.ran, 0, sizeof(script.ran));
		write_run(1, run == 0);
		assert_null(script_play(0));
		assert_memory_equal(script.ran, plan, sizeof(plan));
		assert_string_equal((char *)script.ran + PLAN_PAGE, "kernel");
		assert_int_equal(*expect(MESSAGE_READY, 8), run + 1);
		assert_memory_equal(expect(MESSAGE_WANTED, 2), run ? "\0\0" : "\1\1", 2);
		expect(MESSAGE_STARTED, 0);
		assert_memory_equal(expect(MESSAGE_STREAM, MAX_MESSAGE_DATA), plan, sizeof(plan));
		expect(MESSAGE_STREAM, SCRIPT_STREAM - MAX_MESSAGE_DATA);
		expect(MESSAGE_END, 8);
		assert_null(memmem(script.to_target.bytes, SCRIPT_SIZE, SECRET, strlen(SECRET)));
		assert_null(memmem(script.to_host.bytes, SCRIPT_SIZE, SECRET, strlen(SECRET)));
	}
}

static void test_a_wrong_key_or_a_replay_gets_only_the_welcome(void **state)
{
	(void)state;
	write_run(2, true);
	expect_nothing_run(0, "another key");
	assert_int_equal(script.to_host.size, sizeof(struct welcome));
	write_run(1, true);
	expect_nothing_run(9, "replayed");
	assert_int_equal(script.to_host.size, sizeof(struct welcome));
}

static void test_a_message_is_valid_in_one_place_only(void **state)
{
	uint8_t *first = script.to_target.bytes + sizeof(struct hello);

	(void)state;
	write_run(1, true);
	memcpy(first + FIRST_SIZE, first, FIRST_SIZE);
	expect_nothing_run(0, "replayed");
	memcpy(first, script.to_host.bytes + sizeof(struct welcome), HEADER_SIZE + 8);
	expect_nothing_run(0, "replayed");
}

static void test_no_changed_byte_and_no_cut_runs_anything(void **state)
{
	size_t end = write_run(1, true), whole = script.to_target.size;

	(void)state;
	for (size_t at = 0; at < end; at += at < 300 || at + 150 > end ? 1 : 97) {
		script_boot();
		script.to_target.bytes[at] ^= (uint8_t)BIT(at % 8);
		expect_nothing_run(0, "");
		script.to_target.bytes[at] ^= (uint8_t)BIT(at % 8);
		script_boot();
		script.to_target.size = at;
		expect_nothing_run(0, "");
		script.to_target.size = whole;
	}
}

static void test_sizes_are_checked_even_from_the_key_holder(void **state)
{
	static const struct payload_sizes bad[] = {{0, 1},
						   {1, 1},
						   {PLAN_PAGE, 0},
						   {-(uint64_t)PLAN_PAGE, PLAN_PAGE + 1},
						   {PLAN_PAGE, UINT64_MAX}};
	static const uint64_t bad_pieces[] = {0, MAX_MESSAGE_DATA + 1, UINT64_MAX};

	(void)state;
	for (size_t i = 0; i < COUNT_OF(bad); i++) {
		begin(1, bad[i].plan, bad[i].kernel);
		expect_nothing_run(0, "out of range");
	}
	for (size_t i = 0; i < COUNT_OF(bad_pieces); i++) {
		begin(1, 64 * KIB, 1);
		send(MESSAGE_OFFER, &(struct piece){.size = bad_pieces[i]}, sizeof(struct piece));
		expect_nothing_run(0, "did not fit");
	}
	begin(1, PLAN_PAGE, 1);
	send(MESSAGE_OFFER, pieces, sizeof(pieces));
	expect_nothing_run(0, "did not fit");
	begin(1, PLAN_PAGE, 1);
	send(MESSAGE_RUN, NULL, 0);
	expect_nothing_run(0, "out of order");
	begin(1, GIB, 1);
	expect_nothing_run(0, "free memory");
	memcpy(script.to_target.bytes + sizeof(struct hello), &bad_pieces[1], sizeof(uint64_t));
	expect_nothing_run(0, "too large");
}

static struct piece numbered_piece(uint8_t number, uint8_t *bytes)
{
	struct piece piece = {{number}, 1 + number * 7919U % MAX_MESSAGE_DATA};

	memset(bytes, number, piece.size);
	return piece;
}

static void test_the_cache_never_returns_overwritten_bytes(void **state)
{
	static uint8_t bytes[MAX_MESSAGE_DATA];

	(void)state;
	for (uint8_t newest = 0; newest < 100; newest++) {
		struct piece piece = numbered_piece(newest, bytes);

		piece_cache_add(&script.service.cache, &piece, bytes);
		for (uint8_t older = 0; older <= newest; older++) {
			piece = numbered_piece(older, bytes);
			const void *found = piece_cache_find(&script.service.cache, &piece);

			assert_true(found ? !memcmp(found, bytes, piece.size) : older + 1 < newest);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(test_a_second_run_comes_from_the_cache, boot),
		cmocka_unit_test_setup(test_a_wrong_key_or_a_replay_gets_only_the_welcome, boot),
		cmocka_unit_test_setup(test_a_message_is_valid_in_one_place_only, boot),
		cmocka_unit_test_setup(test_no_changed_byte_and_no_cut_runs_anything, boot),
		cmocka_unit_test_setup(test_sizes_are_checked_even_from_the_key_holder, boot),
		cmocka_unit_test_setup(test_the_cache_never_returns_overwritten_bytes, boot),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
