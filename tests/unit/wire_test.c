/* A made-up run goes through the encoder, a channel that damages it, and the decoder. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "tests/unit/wire_run.h"
#include "tools/serial-decode/assembler.h"
#include "tools/serial-decode/deframer.h"

#include <cmocka.h>

#define WINDOW (64 * KIB)
#define BURST  64

struct arrival {
	const struct wire_run *run;
	struct assembler assembler;
	struct settings settings;
	size_t next;
	uint64_t samples, gaps, longest_loss;
	struct note_link_loss lost;
	uint8_t *log, *output;
	bool ended;
};

/* Each record that arrives is one that was sent, in order, and with the same settings in force. */
static void take_record(void *context, const struct pmclog_header *record)
{
	struct arrival *arrival = context;
	const struct wire_run *run = arrival->run;
	const struct note_header *note = note_of(record);
	struct sent seen = describe(&arrival->settings, record);
	size_t from = arrival->next;

	if (note && note->tag == (NOTE_TAG | NOTE_LINK_LOSS)) {
		const struct note_link_loss *loss = (const void *)(note + 1);

		arrival->lost.samples += loss->samples;
		arrival->lost.message_bytes += loss->message_bytes;
		arrival->lost.gaps += loss->gaps;
		arrival->lost.cut |= loss->cut;
		return;
	}
	append(&arrival->log, record, record->length);
	apply(&arrival->settings, record);
	if (record->type != PMCLOG_CALLCHAIN)
		return;
	while (arrival->next < arrlenu(run->sent) && run->sent[arrival->next].tsc <= record->tsc)
		arrival->next++;
	assert_true(arrival->next > from);
	const struct sent *sent = &run->sent[arrival->next - 1];

	if (memcmp(record, run->log + sent->offset, record->length) != 0 ||
	    seen.mapping != sent->mapping || seen.period != sent->period)
		fail_msg("the sample at %zu is wrong", sent->offset);
	arrival->longest_loss = max_u64(arrival->longest_loss, arrival->next - from - 1);
	arrival->samples++;
}

static void take_message(void *context, enum wire_channel channel, const void *data, size_t size)
{
	assert_int_equal(channel, WIRE_STDOUT);
	append(&((struct arrival *)context)->output, data, size);
}

static void take_gap(void *context)
{
	((struct arrival *)context)->gaps++;
}

static void take_frame(void *context, const struct frame_header *header, const uint8_t *data)
{
	assembler_put(context, header, data);
}

/* Frees `wire`. Whatever is missing must have been counted, or the stream marked as cut. */
static struct arrival receive(const struct wire_run *run, uint8_t *wire)
{
	struct arrival arrival = {.run = run};
	struct decoder *decoder =
		decoder_open((struct decoder_sinks){&arrival, take_record, take_message, take_gap});
	struct deframer deframer;

	assembler_start(&arrival.assembler, decoder);
	deframer_start(&deframer, take_frame, &arrival.assembler);
	deframer_feed(&deframer, wire, arrlenu(wire));
	assembler_finish(&arrival.assembler);
	arrival.ended = decoder_ended(decoder);
	decoder_close(decoder);
	arrfree(wire);
	assert_int_equal(arrival.lost.cut, !arrival.ended);
	assert_int_equal(arrival.lost.gaps, arrival.gaps);
	assert_in_range(arrival.samples + arrival.lost.samples, arrival.ended ? run->samples : 0,
			run->samples);
	if (arrival.ended)
		assert_int_equal(arrlenu(arrival.output) + arrival.lost.message_bytes,
				 arrlenu(run->output));
	return arrival;
}

static void free_arrival(struct arrival arrival)
{
	arrfree(arrival.log);
	arrfree(arrival.output);
}

static bool same(const uint8_t *a, const uint8_t *b)
{
	return arrlenu(a) == arrlenu(b) && (!a || memcmp(a, b, arrlenu(a)) == 0);
}

static void expect_all(const struct wire_run *run, uint8_t *wire)
{
	struct arrival arrival = receive(run, wire);

	assert_int_equal(arrival.gaps, 0);
	assert_true(arrival.ended);
	assert_true(same(arrival.log, run->log));
	assert_true(same(arrival.output, run->output));
	free_arrival(arrival);
}

static uint8_t *copy_without(const struct wire_run *run, size_t start, size_t end)
{
	uint8_t *wire = NULL;

	append(&wire, run->wire, start);
	append(&wire, run->wire + end, arrlenu(run->wire) - end);
	return wire;
}

/* One burst in each `window` bytes. Half of them touch its edge, to meet their neighbours. */
static uint8_t *damage(const struct wire_run *run, uint64_t seed, size_t window, size_t longest)
{
	uint64_t random = (seed + 1) * 0x9e3779b97f4a7c15;
	uint8_t *wire = NULL;

	for (size_t start = 0; start < arrlenu(run->wire); start += window) {
		size_t size = min_u64(window, arrlenu(run->wire) - start);
		size_t length = min_u64(size, seed % 2 ? longest : 1 + below(&random, longest));
		size_t room = size - length + 1;
		size_t at = below(&random, seed % 4 < 2 ? room : min_u64(room, 3000));
		enum {
			FLIP,
			DROP,
			INSERT
		} kind = below(&random, 3);

		at = start / window % 2 ? at : room - 1 - at;
		append(&wire, run->wire + start, at);
		for (size_t i = 0; kind != DROP && i < length; i++)
			arrput(wire, (uint8_t)below(&random, 256));
		at += kind == INSERT ? 0 : length;
		append(&wire, run->wire + start + at, size - at);
	}
	return wire;
}

static uint64_t patterns(void)
{
	const char *text = getenv("WIRE_PATTERNS");

	return text ? strtoull(text, NULL, 10) : 24;
}

static void any_values_come_back_exactly(void **state)
{
	static const size_t sizes[] = {0, 1, 2, 3, 50, 1500};

	for (size_t i = 0; i < 2 * COUNT_OF(sizes); i++) {
		struct wire_run run = wire_run_make((struct wire_options){.text_safe = i % 2},
						    sizes[i / 2], 10, 2);

		expect_all(&run, copy_without(&run, 0, 0));
		wire_run_free(&run);
	}
}

static void accesses_come_back_exactly(void **state)
{
	struct wire_run run;

	wire_run_start(&run, (struct wire_options){0}, 1);
	run.has_accesses = true;
	wire_run_finish(&run, 500, 10, 3);
	expect_all(&run, copy_without(&run, 0, 0));
	wire_run_free(&run);
}

static void frames_hold_nothing_that_a_terminal_alters(void **state)
{
	for (int text = 0; text < 2; text++) {
		struct wire_run run =
			wire_run_make((struct wire_options){.text_safe = text}, 300, 10, 5);
		uint8_t *wire = NULL;

		ARRAY_FOREACH(byte, run.wire) {
			assert_not_in_range(*byte, 0x7f, 0xbf);
			if (*byte == '\n')
				continue;
			assert_in_range(*byte, '!', text ? '~' : 0xfe);
			arrput(wire, *byte);
			if (below(&run.random, 20) == 0)
				arrput(wire, "\r\n\x11\x13\0 "[below(&run.random, 6)]);
		}
		expect_all(&run, wire);
		wire_run_free(&run);
	}
}

static void a_burst_in_each_window_loses_nothing(void **state)
{
	struct wire_run runs[] = {
		wire_run_make((struct wire_options){0}, 14000, 100, 100),
		wire_run_make((struct wire_options){.text_safe = true}, 11000, 100, 100),
		wire_run_make((struct wire_options){0}, 7000, 1, 1),
		wire_run_make((struct wire_options){0}, 5, 2, 100)};

	for (size_t i = 0; i < COUNT_OF(runs); i++) {
		assert_true(i == 3 || arrlenu(runs[i].wire) > 3 * WINDOW);
		for (uint64_t seed = 0; seed < patterns(); seed++)
			expect_all(&runs[i], damage(&runs[i], seed, WINDOW, BURST));
		wire_run_free(&runs[i]);
	}
}

static void worse_damage_is_counted_and_gives_no_wrong_sample(void **state)
{
	struct wire_run run = wire_run_make((struct wire_options){0}, 3000, 20, 8);
	uint64_t gaps = 0, resumed = 0;

	for (uint64_t seed = 0; seed < patterns(); seed++) {
		size_t window = 2000 << seed % 9;
		struct arrival arrival = receive(&run, damage(&run, seed / 9, window, window / 20));

		gaps += arrival.gaps;
		resumed += arrival.longest_loss > 100;
		free_arrival(arrival);
	}
	assert_true(gaps > 0 && resumed > 0);
	wire_run_free(&run);
}

static void a_stream_may_be_cut_anywhere(void **state)
{
	struct wire_run run = wire_run_make((struct wire_options){0}, 3000, 20, 40);
	size_t size = arrlenu(run.wire);

	for (uint64_t seed = 0; seed < patterns(); seed++) {
		size_t at = below(&run.random, size - 3000);
		struct arrival head = receive(&run, copy_without(&run, at, size));

		assert_true(head.lost.cut && !head.gaps);
		assert_true(!head.log || memcmp(head.log, run.log, arrlenu(head.log)) == 0);
		free_arrival(head);
		free_arrival(receive(&run, copy_without(&run, 0, at)));
	}
	wire_run_free(&run);
}

static void samples_resume_at_the_next_epoch(void **state)
{
	struct wire_run run = wire_run_make((struct wire_options){0}, 150000, 500, SIZE_MAX);
	struct arrival early = receive(&run, copy_without(&run, 10000, 20000));
	struct arrival late = receive(&run, copy_without(&run, 0, 20000));

	assert_int_equal(early.gaps, 1);
	assert_in_range(early.lost.samples, 1, 65536);
	assert_int_equal(late.lost.samples, 65536);
	free_arrival(early);
	free_arrival(late);
	wire_run_free(&run);
}

static void without_a_journal_only_lost_settings_end_the_samples(void **state)
{
	static const uint8_t too_much[600 * KIB];

	for (int has_settings = 0; has_settings < 2; has_settings++) {
		struct wire_run run;

		wire_run_start(&run, (struct wire_options){0}, 0);
		note_write(wire_run_put, &run, NOTE_ABOUT, 0, too_much, sizeof(too_much));
		wire_flush(run.encoder);
		size_t start = arrlenu(run.wire);

		wire_run_finish(&run, 80000, has_settings ? 20 : SIZE_MAX, SIZE_MAX);
		struct arrival arrival = receive(&run, copy_without(&run, start, start + 30000));

		assert_int_equal(arrival.lost.samples, has_settings ? run.samples : 65536);
		free_arrival(arrival);
		wire_run_free(&run);
	}
}

static void later_copies_fill_the_holes(void **state)
{
	struct wire_run run =
		wire_run_make((struct wire_options){.repeated = true}, 12000, 100, 150);
	size_t size = arrlenu(run.wire);
	uint8_t *wire = copy_without(&run, 0, size / 2);

	append(&wire, run.wire, size / 8);
	append(&wire, run.wire + size / 4, size - size / 4);
	append(&wire, run.wire, size / 3);
	expect_all(&run, wire);
	wire_run_free(&run);
}

static void a_later_format_is_named(void **state)
{
	struct frame_header header = {.version = WIRE_VERSION + 1};
	uint64_t bytes[4] = {frame_pack(&header)};
	uint8_t line[2 + 5 * 4] = "~t";
	struct deframer deframer;

	bytes[1] = (uint64_t)frame_checksum((uint8_t *)bytes, FRAME_HEAD) << 32;
	unsigned __int128 rest = (unsigned __int128)bytes[1] << 64 | bytes[0];

	for (uint8_t *digit = line + 2; digit < line + sizeof(line); rest >>= 26)
		for (uint32_t i = 0, value = rest % BIT(26); i < 4; i++, value /= 91)
			*digit++ = (uint8_t)('!' + value % 91);
	deframer_start(&deframer, NULL, NULL);
	deframer_feed(&deframer, line, sizeof(line));
	assert_non_null(strstr(deframer_diagnose(&deframer), "newer bareprof"));
}

static void count_bytes(void *total, const uint8_t *bytes, size_t size)
{
	*(size_t *)total += size;
}

/* A real CPU's intervals: 250 us at 3 GHz, and a microsecond of noise. */
static size_t bytes_for_periods(uint32_t dither)
{
	static const uint64_t periods[DITHER_CHOICES] = {573000, 683000, 817000, 927000};
	uint64_t room[sizeof(struct sample) / 8 + 1] = {0}, random = 1;
	struct sample *sample = (void *)room;
	size_t total = 0;
	struct wire_encoder *encoder = wire_encoder_start(
		calloc(1, wire_encoder_size()), (struct wire_options){0}, count_bytes, &total);

	*sample = (struct sample){.depth = 1, .dither = dither};
	for (unsigned i = 0; i < 50000; i++) {
		sample->dither = dither_next(sample->dither);
		sample->tsc += periods[dither_choice(sample->dither)] + below(&random, 3000);
		wire_put_sample(encoder, sample);
	}
	wire_finish(encoder);
	free(encoder);
	return total;
}

static void dithered_periods_cost_no_more_than_a_fixed_one(void **state)
{
	assert_in_range(bytes_for_periods(12345), 50000, bytes_for_periods(0) * 103 / 100);
}

/* Saved captures must decode in every later version. So new bytes need a new WIRE_VERSION. */
static void version_1_is_unchanged(void **state)
{
	struct wire_run wild = wire_run_make((struct wire_options){.text_safe = true}, 1500, 10, 2);
	struct wire_run tame = wire_run_make((struct wire_options){.stream = 7}, 70000, 500, 5000);

	assert_int_equal(frame_checksum(wild.wire, arrlenu(wild.wire)), 0x25593828);
	assert_int_equal(frame_checksum(tame.wire, arrlenu(tame.wire)), 0x49eccec0);
	wire_run_free(&wild);
	wire_run_free(&tame);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_values_come_back_exactly),
		cmocka_unit_test(accesses_come_back_exactly),
		cmocka_unit_test(frames_hold_nothing_that_a_terminal_alters),
		cmocka_unit_test(a_burst_in_each_window_loses_nothing),
		cmocka_unit_test(worse_damage_is_counted_and_gives_no_wrong_sample),
		cmocka_unit_test(a_stream_may_be_cut_anywhere),
		cmocka_unit_test(samples_resume_at_the_next_epoch),
		cmocka_unit_test(without_a_journal_only_lost_settings_end_the_samples),
		cmocka_unit_test(later_copies_fill_the_holes),
		cmocka_unit_test(a_later_format_is_named),
		cmocka_unit_test(dithered_periods_cost_no_more_than_a_fixed_one),
		cmocka_unit_test(version_1_is_unchanged),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
