/* The ring, the choice of periods, and the host's requests. */
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#include "kernel/link/request.h"
#include "kernel/profile/period.h"
#include "kernel/profile/ring.h"

static void check_sample(void *context, struct sample *sample)
{
	uint64_t *next = context;

	assert_int_equal(sample->tsc, (*next)++);
	for (size_t i = 0; i < sample->depth; i++)
		assert_int_equal(sample->frames[i], sample->tsc + i);
}

/* The writer scribbles over all of its room, as a walk may. */
static void test_ring_keeps_samples_whole_and_in_order(void **state)
{
	static uint64_t room[(RING_MIN_SIZE + SAMPLE_MAX_SIZE) / sizeof(uint64_t)];
	struct ring ring = {0};
	uint64_t seed = 1, written = 0, read = 0, refused = 0;

	ring_start(&ring, (uint8_t *)room, RING_MIN_SIZE);
	for (unsigned step = 0; step < 20000; step++) {
		if (random_next(&seed) % 150 == 0)
			ring_drain(&ring, ring.head, check_sample, &read);
		if (ring_is_full(&ring)) {
			refused++;
			continue;
		}
		struct sample *sample = memset(ring_reserve(&ring), 0xff, SAMPLE_MAX_SIZE);

		*sample = (struct sample){.tsc = written++,
					  .depth = 1 + random_next(&seed) % PMCLOG_MAX_FRAMES,
					  .part_words = step % 98};
		for (size_t i = 0; i < sample->depth; i++)
			sample->frames[i] = sample->tsc + i;
		ring_commit(&ring, sample_size(sample));
	}
	ring_drain(&ring, ring.head, check_sample, &read);
	assert_int_equal(read, written);
	assert_true(refused > 0 && ring.head > 20 * RING_MIN_SIZE);
}

static void test_periods_average_their_mean_and_keep_their_limits(void **state)
{
	static const uint64_t wanted[] = {1, 2, 5, 100, 128, 1000, 250000, UINT64_C(1) << 40};

	for (size_t i = 0; i < COUNT_OF(wanted); i++) {
		struct period period;
		uint64_t min = i % 2 ? 128 : 1,
			 mean = period_start(&period, wanted[i], min, INT32_MAX, i), sum = 0;

		if (wanted[i] >= 2 * min - 1 && wanted[i] < INT32_MAX / 2)
			assert_int_equal(mean, wanted[i]);
		for (unsigned n = 0; n < 100000; n++) {
			uint32_t next = period_next(&period, n);

			assert_in_range(next, min, INT32_MAX);
			sum += next;
		}
		assert_in_range(sum, mean * 99700, mean * 100300);
	}
}

static void test_no_loop_length_captures_the_samples(void **state)
{
	static const uint64_t means[] = {200, 1000, 1024, 10000, 250000};

	for (size_t i = 0; i < COUNT_OF(means); i++) {
		for (unsigned length = 2; length <= 64; length++) {
			struct period period;
			unsigned hits[64] = {0};
			uint64_t position = 0;

			period_start(&period, means[i], 1, INT32_MAX, length);
			for (unsigned n = 0; n < length * 500; n++)
				hits[(position += period_next(&period, n)) % length]++;
			for (unsigned at = 0; at < length; at++)
				assert_in_range(hits[at], 350, 650);
		}
	}
}

static void test_the_mean_follows_a_frequency(void **state)
{
	struct period period;
	uint64_t now = 0;

	period_start(&period, 1, 1, INT32_MAX, 1);
	period.ticks_per_sample = 250000;
	for (uint64_t ticks_per_event = 1; ticks_per_event <= 10000; ticks_per_event *= 100) {
		for (unsigned n = 0; n < 200; n++)
			now += period_next(&period, now) * ticks_per_event;
		assert_in_range(period.mean * ticks_per_event, 150000, 400000);
	}
}

static enum request_kind feed(struct request *request, const char *bytes, size_t size)
{
	for (size_t i = 0; i + 1 < size; i++)
		assert_int_equal(request_read(request, bytes[i]), REQUEST_NONE);
	return request_read(request, bytes[size - 1]);
}

#define FEED(text) feed(&request, text, sizeof(text) - 1)

static void test_requests_are_found_among_noise(void **state)
{
	struct request request = {0};

	assert_int_equal(FEED("s\033bs\033\033b" WIRE_REQUEST "s"), REQUEST_STOP);
	assert_int_equal(FEED(WIRE_REQUEST "i\xff\xff" WIRE_REQUEST "s"), REQUEST_STOP);
}

static void test_throttling_doubles_the_mean_and_wears_off(void **state)
{
	struct period period;
	uint64_t now = 0;
	unsigned starts = 0;

	period_start(&period, 1000, 2, INT32_MAX, 1);
	for (uint64_t n = 0; n < 100; n++)
		assert_false(period_throttle(&period, n, now += 10, 100));
	for (unsigned n = 0; n < 100; n++)
		assert_false(period_throttle(&period, 7, now += 100, 100));
	assert_int_equal(period.mean, 1000);
	for (unsigned n = 0; n < 32; n++)
		starts += period_throttle(&period, 7, now += 10, 100);
	assert_int_equal(starts, 1);
	assert_int_equal(period.mean, 4000);
	for (unsigned n = 0; n < 5000; n++)
		period_next(&period, now);
	assert_int_equal(period.mean, 2000);
	for (unsigned n = 0; n < 20000; n++)
		period_next(&period, now);
	assert_int_equal(period.mean, 1000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_ring_keeps_samples_whole_and_in_order),
		cmocka_unit_test(test_periods_average_their_mean_and_keep_their_limits),
		cmocka_unit_test(test_no_loop_length_captures_the_samples),
		cmocka_unit_test(test_the_mean_follows_a_frequency),
		cmocka_unit_test(test_throttling_doubles_the_mean_and_wears_off),
		cmocka_unit_test(test_requests_are_found_among_noise),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
