/* Decodes packets into records and messages, and counts what each gap has cost. */
#include "tools/serial-decode/decoder.h"

#include <stdlib.h>
#include <string.h>

#include "common/wire/model.h"
#include "tools/lib/host.h"
#include "tools/serial-decode/record.h"

struct decoder {
	struct decoder_sinks sinks;
	uint64_t tsc; /* of the last record */
	bool ended;
	bool model_in_step;  /* no sample is missing since the epoch began */
	bool note_continues; /* the last record was passed on, and was not its note's last */
	bool recalling;      /* no part of the journal is missing so far */
	uint32_t settings;   /* all before this number were passed on, or are out of force */
	uint32_t gaps;       /* those that no NOTE_LINK_LOSS has reported yet */
	uint64_t skipped;    /* unreported samples that arrived but could not be decoded */

	/* What the sender had sent by the last epoch, and what was passed on or counted as lost. */
	struct packet_totals sent, accounted;

	size_t filled;
	uint8_t packet[PACKET_HEAD + UINT16_MAX];
	uint64_t record[PMCLOG_MAX_RECORD / 8 + 1];
	uint64_t sample[SAMPLE_MAX_SIZE / 8];
	struct model model;
};

struct decoder *decoder_open(struct decoder_sinks sinks)
{
	struct decoder *decoder = allocate(1, sizeof(*decoder));

	decoder->sinks = sinks;
	decoder->model_in_step = true;
	model_reset(&decoder->model);
	return decoder;
}

static void pass_record(struct decoder *decoder, const struct pmclog_header *record)
{
	decoder->tsc = record->tsc;
	decoder->sinks.record(decoder->sinks.context, record);
}

/* A CALLCHAIN record has no field for branches or for why a chain ended, so a note holds them. */
static void pass_sample_note(struct decoder *decoder, const struct sample *sample)
{
	const struct sample_part *branches = sample_find_part(sample, PART_BRANCHES);
	size_t size = sample_part_size(branches);
	struct note_header *note = (void *)decoder->record;
	struct note_sample *payload = (void *)(note + 1);

	*note = note_header(NOTE_SAMPLE, sample->tsc, sizeof(*payload) + size);
	payload->end = sample->end;
	payload->branch_count = (uint16_t)(size / sizeof(struct branch));
	if (branches)
		memcpy(payload->branches, branches->payload, size);
	pass_record(decoder, &note->header);
}

static void pass_sample(struct decoder *decoder, const struct sample *sample)
{
	struct pmclog_callchain *chain = (void *)decoder->record;
	const struct sample_part *access = sample_find_part(sample, PART_ACCESS);
	size_t frames = sample->depth * sizeof(uint64_t);

	if (access)
		note_write(decoder->sinks.record, decoder->sinks.context, NOTE_ACCESS, sample->tsc,
			   access->payload, sizeof(struct access));
	if (sample_find_part(sample, PART_BRANCHES) || sample->end != CHAIN_COMPLETE)
		pass_sample_note(decoder, sample);
	*chain = (struct pmclog_callchain){
		.header = pmclog_header(PMCLOG_CALLCHAIN, sizeof(*chain) + frames, sample->tsc),
		.pid = sample->pid,
		.tid = sample->tid,
		.id = sample->id,
		.flags = sample->flags};
	memcpy(chain->frames, sample->frames, frames);
	pass_record(decoder, &chain->header);
	decoder->accounted.samples++;
}

static bool take_samples(struct decoder *decoder, const uint8_t *body, size_t size)
{
	struct sample *sample = (void *)decoder->sample;
	uint16_t count;

	if (size < sizeof(count))
		return false;
	memcpy(&count, body, sizeof(count));
	if (count > PACKET_MAX_SAMPLES)
		return false;
	if (!decoder->model_in_step) {
		decoder->skipped += count;
		return true;
	}
	coder_start_decoding(&decoder->model.coder, body + sizeof(count), size - sizeof(count));
	for (; count; count--) {
		if (model_full(&decoder->model) || !model_decode(&decoder->model, sample))
			return false;
		pass_sample(decoder, sample);
	}
	return true;
}

/* Decompresses a record. Returns NULL unless the bytes are one whole record. */
static const struct pmclog_header *expand(struct decoder *decoder, const uint8_t *in,
					  const uint8_t *end)
{
	const struct pmclog_header *record = (void *)decoder->record;
	uint8_t *bytes = (uint8_t *)decoder->record;
	size_t size = 0;

	while (in < end && size < PMCLOG_MAX_RECORD) {
		unsigned mask = *in++;

		if (__builtin_popcount(mask) > end - in)
			return NULL;
		for (unsigned i = 0; i < 8; i++)
			bytes[size++] = mask >> i & 1 ? *in++ : 0;
	}
	bool sound = in == end && size >= sizeof(*record) && record->magic == PMCLOG_MAGIC &&
		     record->length >= sizeof(*record) && record->length % 4 == 0 &&
		     align_up(record->length, 8) == size && record_is_sound(record);

	return sound ? record : NULL;
}

static uint64_t account(uint64_t *accounted, uint64_t sent)
{
	uint64_t lost = sent - min_u64(*accounted, sent);

	*accounted += lost;
	return lost;
}

static void count_losses(struct decoder *decoder, bool cut)
{
	struct packet_totals *accounted = &decoder->accounted;
	struct note_link_loss loss = {
		.samples = account(&accounted->samples, decoder->sent.samples),
		.records = account(&accounted->records, decoder->sent.records),
		.message_bytes = account(&accounted->message_bytes, decoder->sent.message_bytes),
		.gaps = decoder->gaps,
		.cut = cut};

	if (cut)
		loss.samples += decoder->skipped;
	if (loss.samples || loss.records || loss.message_bytes || loss.gaps || cut)
		note_write(decoder->sinks.record, decoder->sinks.context, NOTE_LINK_LOSS,
			   decoder->tsc, &loss, sizeof(loss));
	decoder->gaps = 0;
	decoder->skipped = 0;
}

/* Samples resume when the epoch has begun and every setting in force has been passed on. */
static void end_recall(struct decoder *decoder)
{
	if (decoder->recalling)
		decoder->settings = decoder->sent.settings;
	decoder->recalling = false;
	decoder->model_in_step = decoder->settings == decoder->sent.settings;
	if (decoder->model_in_step)
		model_reset(&decoder->model);
	count_losses(decoder, false);
}

static bool take_totals(struct decoder *decoder, const uint8_t *body, size_t size, bool ends)
{
	if (size < sizeof(decoder->sent))
		return false;
	memcpy(&decoder->sent, body, sizeof(decoder->sent));
	decoder->ended = ends;
	decoder->recalling = !ends && decoder->sent.recalls != PACKET_NO_RECALL;
	if (!decoder->recalling || !decoder->sent.recalls)
		end_recall(decoder);
	return true;
}

static bool stands_alone(const struct pmclog_header *record)
{
	const struct note_header *note = note_of(record);

	return record->type == PMCLOG_CLOSELOG || (note && note->tag == (NOTE_TAG | NOTE_TRAILER));
}

static bool take_record(struct decoder *decoder, const uint8_t *body, size_t size, bool recalled)
{
	const struct pmclog_header *record;
	struct packet_record head;

	if (size < sizeof(head) || !(record = expand(decoder, body + sizeof(head), body + size)))
		return false;
	memcpy(&head, body, sizeof(head));
	bool due = recalled ? decoder->recalling && head.settings >= decoder->settings
			    : head.settings == decoder->settings || stands_alone(record);
	bool passes = due && (decoder->note_continues || !(head.flags & RECORD_TAIL));

	if (due && head.flags & RECORD_SETTING)
		decoder->settings = head.settings + 1;
	decoder->note_continues =
		passes && note_of(record) && note_of(record)->flags & NOTE_CONTINUES;
	if (passes) {
		pass_record(decoder, record);
		decoder->accounted.records++;
	}
	if (recalled && decoder->recalling && --decoder->sent.recalls == 0)
		end_recall(decoder);
	return true;
}

/* Returns false for a packet that no encoder makes. Those of unknown types are skipped. */
static bool take_packet(struct decoder *decoder, unsigned type, const uint8_t *body, size_t size)
{
	switch (type) {
	case PACKET_SAMPLES:
		return take_samples(decoder, body, size);
	case PACKET_RECORD:
	case PACKET_RECALL:
		return take_record(decoder, body, size, type == PACKET_RECALL);
	case PACKET_EPOCH:
	case PACKET_END:
		return take_totals(decoder, body, size, type == PACKET_END);
	default:
		if (type < PACKET_RECORD) {
			decoder->accounted.message_bytes += size;
			decoder->sinks.message(decoder->sinks.context, type, body, size);
		}
		return true;
	}
}

static size_t packet_size(const struct decoder *decoder)
{
	if (decoder->filled < PACKET_HEAD)
		return PACKET_HEAD;
	return PACKET_HEAD + (decoder->packet[1] | (size_t)decoder->packet[2] << 8);
}

void decoder_feed(struct decoder *decoder, const uint8_t *bytes, size_t size)
{
	for (size_t done = 0, part; done < size && !decoder->ended; done += part) {
		part = min_u64(size - done, packet_size(decoder) - decoder->filled);
		memcpy(decoder->packet + decoder->filled, bytes + done, part);
		decoder->filled += part;
		if (decoder->filled < packet_size(decoder))
			continue;
		if (!take_packet(decoder, decoder->packet[0], decoder->packet + PACKET_HEAD,
				 decoder->filled - PACKET_HEAD))
			decoder_gap(decoder);
		decoder->filled = 0;
	}
}

void decoder_gap(struct decoder *decoder)
{
	if (decoder->ended)
		return;
	decoder->filled = 0;
	decoder->model_in_step = decoder->note_continues = decoder->recalling = false;
	decoder->gaps++;
	decoder->sinks.gap(decoder->sinks.context);
}

bool decoder_ended(const struct decoder *decoder)
{
	return decoder->ended;
}

void decoder_close(struct decoder *decoder)
{
	if (!decoder->ended)
		count_losses(decoder, true);
	free(decoder);
}
