/* Turns records, samples and messages into packets. */
#include "common/wire/framer.h"
#include "common/wire/journal.h"
#include "common/wire/model.h"

/* Damage that parity cannot repair costs the samples up to the next epoch. */
#define EPOCH_SAMPLES    65536
#define PACKET_GOAL_SIZE 4096 /* a packet of samples is sent once it has this many bytes */
#define RECALL_SHARE     16   /* the journal takes at most one part in this many of the link */

_Static_assert(2 + PACKET_GOAL_SIZE + MODEL_SAMPLE_BYTES + 4 <= PACKET_MAX_SIZE,
	       "a sample must fit");

struct wire_encoder {
	struct model model;
	struct packet_totals totals;
	uint64_t epoch_end;    /* in samples */
	uint64_t since_recall; /* bytes of packets */
	uint32_t packet_samples;
	bool note_continues;
	uint8_t packet[PACKET_MAX_SIZE]; /* the samples not yet sent, or a compressed record */
	struct framer framer;
	struct journal journal;
};

size_t wire_encoder_size(void)
{
	return sizeof(struct wire_encoder);
}

struct wire_encoder *wire_encoder_start(void *memory, struct wire_options options, wire_sink *sink,
					void *context)
{
	struct wire_encoder *encoder = memory;

	framer_start(&encoder->framer, options, sink, context);
	model_reset(&encoder->model);
	encoder->epoch_end = EPOCH_SAMPLES;
	return encoder;
}

static void put_packet(struct wire_encoder *encoder, unsigned type, const void *body, size_t size)
{
	framer_put(&encoder->framer, type, body, size);
	encoder->since_recall += size;
}

static void flush_samples(struct wire_encoder *encoder)
{
	if (!encoder->packet_samples)
		return;
	const uint8_t *end = coder_finish_encoding(&encoder->model.coder);

	encoder->packet[0] = (uint8_t)encoder->packet_samples;
	encoder->packet[1] = (uint8_t)(encoder->packet_samples >> 8);
	put_packet(encoder, PACKET_SAMPLES, encoder->packet, (size_t)(end - encoder->packet));
	encoder->packet_samples = 0;
}

static void put_compressed(struct wire_encoder *encoder, enum packet_type type,
			   struct packet_record head, const struct pmclog_header *record)
{
	const struct note_header *note = note_of(record);
	const uint8_t *bytes = (const uint8_t *)record;
	uint8_t *out = encoder->packet + sizeof(head);

	head.flags |= encoder->note_continues ? RECORD_TAIL : 0;
	encoder->note_continues = note && note->flags & NOTE_CONTINUES;
	__builtin_memcpy(encoder->packet, &head, sizeof(head));
	for (size_t at = 0, length = record->length; at < length; at += 8) {
		uint8_t *mask = out++;
		unsigned present = 0;

		for (size_t i = 0; i < min_u64(8, length - at); i++) {
			if (bytes[at + i]) {
				*out++ = bytes[at + i];
				present |= 1U << i;
			}
		}
		*mask = (uint8_t)present;
	}
	put_packet(encoder, type, encoder->packet, (size_t)(out - encoder->packet));
}

void wire_put_record(struct wire_encoder *encoder, const struct pmclog_header *record)
{
	struct packet_record head = {.settings = encoder->journal.settings};

	flush_samples(encoder);
	head.flags = journal_add(&encoder->journal, record) ? RECORD_SETTING : 0;
	put_compressed(encoder, PACKET_RECORD, head, record);
	encoder->totals.records++;
}

static void put_totals(struct wire_encoder *encoder, enum packet_type type, uint32_t recalls)
{
	flush_samples(encoder);
	encoder->totals.settings = encoder->journal.settings;
	encoder->totals.recalls = recalls;
	put_packet(encoder, type, &encoder->totals, sizeof(encoder->totals));
}

static void recall(struct wire_encoder *encoder)
{
	journal_compact(&encoder->journal);
	for (size_t at = 0; at < encoder->journal.size;) {
		const struct journal_entry *entry = journal_at(&encoder->journal, at);
		struct packet_record head = {.settings = entry->number, .flags = RECORD_SETTING};

		put_compressed(encoder, PACKET_RECALL, head, &entry->record);
		at += journal_entry_size(&entry->record);
	}
	encoder->since_recall = 0;
}

static __attribute__((noinline)) void start_epoch(struct wire_encoder *encoder)
{
	const struct journal *journal = &encoder->journal;
	bool recalls =
		!journal->overflowed && encoder->since_recall / RECALL_SHARE >= journal->size;

	put_totals(encoder, PACKET_EPOCH, recalls ? journal->count : PACKET_NO_RECALL);
	if (recalls)
		recall(encoder);
	model_reset(&encoder->model);
	encoder->epoch_end = encoder->totals.samples + EPOCH_SAMPLES;
}

void wire_put_sample(struct wire_encoder *encoder, const struct sample *sample)
{
	if (unlikely(encoder->totals.samples == encoder->epoch_end || model_full(&encoder->model)))
		start_epoch(encoder);
	encoder->totals.samples++;
	if (unlikely(encoder->packet_samples++ == 0))
		coder_start_encoding(&encoder->model.coder, encoder->packet + 2);
	model_encode(&encoder->model, sample);
	if (unlikely(encoder->model.coder.out >= encoder->packet + PACKET_GOAL_SIZE ||
		     encoder->packet_samples == PACKET_MAX_SAMPLES))
		flush_samples(encoder);
}

void wire_put_message(struct wire_encoder *encoder, enum wire_channel channel, const void *data,
		      size_t size)
{
	/* A packet is lost whole, so bytes that may be split go in small ones. */
	bool splits = channel == WIRE_STDOUT || channel == WIRE_STDERR || channel == WIRE_FILE_DATA;
	size_t limit = splits ? PACKET_GOAL_SIZE : PACKET_MAX_SIZE;

	flush_samples(encoder);
	for (size_t done = 0; done < size; done += limit)
		put_packet(encoder, channel, (const uint8_t *)data + done,
			   min_u64(size - done, limit));
	encoder->totals.message_bytes += size;
}

void wire_flush(struct wire_encoder *encoder)
{
	flush_samples(encoder);
	framer_flush(&encoder->framer);
}

void wire_finish(struct wire_encoder *encoder)
{
	put_totals(encoder, PACKET_END, PACKET_NO_RECALL);
	framer_finish(&encoder->framer);
}
