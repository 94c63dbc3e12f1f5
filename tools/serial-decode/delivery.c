#include "tools/serial-decode/delivery.h"

#include <inttypes.h>
#include <string.h>

#include "tools/lib/array.h"
#include "tools/report/profile/embed.h"
#include "tools/serial-decode/guest_files.h"
#include "tools/serial-decode/profile_file.h"
#include "tools/serial-decode/record.h"
#include "tools/serial-decode/write_all.h"

#define MAX_GAP_MESSAGES 3

struct delivery {
	const struct receiver_options *options;
	struct receiver_status *status;
	struct profile_file *profile;
	struct guest_files *files;
	struct embed *embed;
	bool initialized; /* the profile has its first record */
	bool has_content; /* enough to be worth a file */
	bool has_coverage;
	uint64_t tsc;   /* of the last record */
	uint8_t *parts; /* the records of a note that continues */
	struct note_joiner joiner;
	int outputs[2]; /* for WIRE_STDOUT and WIRE_STDERR; -1 once closed */
};

struct delivery *delivery_open(const struct receiver_options *options,
			       struct receiver_status *status)
{
	struct delivery *delivery = allocate(1, sizeof(*delivery));
	const char *profile = options->profile;
	bool piped = profile && is_standard_output(profile);

	delivery->options = options;
	delivery->status = status;
	delivery->embed = embed_open();
	delivery->profile = profile ? profile_file_open(profile) : NULL;
	if (profile && !options->mute)
		delivery->files = guest_files_open(piped ? "bareprof" : profile);
	delivery->outputs[WIRE_STDOUT] = piped ? STDERR_FILENO : STDOUT_FILENO;
	delivery->outputs[WIRE_STDERR] = STDERR_FILENO;
	return delivery;
}

static void write_record(void *context, const struct pmclog_header *record)
{
	struct delivery *delivery = context;

	if (delivery->profile && !profile_file_put(delivery->profile, record))
		delivery->status->failed = true;
}

static void pass_record(struct delivery *delivery, const struct pmclog_header *record)
{
	delivery->tsc = record->tsc;
	delivery->status->samples += record->type == PMCLOG_CALLCHAIN;
	if (delivery->options->on_record)
		delivery->options->on_record(delivery->options->context, record);
	if (!delivery->options->mute)
		embed_record(delivery->embed, record);
	if (record->type != PMCLOG_CLOSELOG)
		write_record(delivery, record);
}

static void pass_drop(struct delivery *delivery)
{
	struct pmclog_header drop = pmclog_header(PMCLOG_DROPNOTIFY, sizeof(drop), delivery->tsc);

	pass_record(delivery, &drop);
}

/* A log starts with INITIALIZE, even if the stream's start was missed. Returns if `first` is it. */
static bool pass_start(struct delivery *delivery, const struct pmclog_header *first)
{
	struct pmclog_initialize blank = {
		.header = pmclog_header(PMCLOG_INITIALIZE, sizeof(blank), first->tsc),
		.version = PMCLOG_VERSION,
		.cpu_type = PMCLOG_CPU_GENERIC};

	delivery->initialized = true;
	pass_record(delivery, first->type == PMCLOG_INITIALIZE ? first : &blank.header);
	if (delivery->status->gaps)
		pass_drop(delivery);
	return first->type == PMCLOG_INITIALIZE;
}

static void take_note(struct delivery *delivery, const struct note *note)
{
	const struct receiver_options *options = delivery->options;

	if (note->kind == NOTE_TRAILER) {
		memcpy(&delivery->status->trailer, note->payload, sizeof(struct note_trailer));
		delivery->status->has_trailer = true;
	}
	if (note->kind == NOTE_LINK_LOSS)
		link_loss_add(&delivery->status->lost, note->payload);
	delivery->has_coverage |= note->kind == NOTE_COVERAGE || note->kind == NOTE_TRACE;
	if (options->on_note)
		options->on_note(options->context, note->kind, note->payload, note->size);
}

static void pass_part(void *context, const struct pmclog_header *record)
{
	pass_record(context, record);
}

static void drop_parts(struct delivery *delivery)
{
	arrfree(delivery->parts);
	note_joiner_free(&delivery->joiner);
}

static void pass_parts(struct delivery *delivery, const struct pmclog_header *last)
{
	for (size_t at = 0; at < arrlenu(delivery->parts);) {
		const struct pmclog_header *part = (const void *)&delivery->parts[at];

		pass_record(delivery, part);
		at += part->length;
	}
	pass_record(delivery, last);
}

/* A note in several records is held until its last, so that a gap leaves no part of one. */
static void take_note_record(struct delivery *delivery, const struct pmclog_header *record)
{
	struct note note;
	bool whole = note_join(&delivery->joiner, record, &note);

	if (delivery->joiner.tag) {
		memcpy(arraddnptr(delivery->parts, record->length), record, record->length);
		return;
	}
	if (whole && note.kind == NOTE_ABOUT) /* note_join has taken out the variables' values */
		note_write(pass_part, delivery, note.kind, note.tsc, note.payload, note.size);
	else
		pass_parts(delivery, record);
	arrfree(delivery->parts);
	if (whole)
		take_note(delivery, &note);
}

static void tell_hook(const struct delivery *delivery, enum wire_channel channel, const void *data,
		      size_t size)
{
	if (delivery->options->on_message)
		delivery->options->on_message(delivery->options->context, channel, data, size);
}

static void take_gap(void *context)
{
	static const char text[] = "part of the stream is missing here";
	struct delivery *delivery = context;

	drop_parts(delivery);
	if (delivery->initialized)
		pass_drop(delivery);
	if (delivery->status->gaps++ < MAX_GAP_MESSAGES) {
		tell_hook(delivery, WIRE_NOTICE, text, sizeof(text) - 1);
		say("%s", text);
	}
	if (delivery->files)
		guest_files_end(delivery->files);
}

static bool is_sampling(const struct pmclog_header *record)
{
	const struct pmclog_allocate *event = (const void *)record;

	if (record->type != PMCLOG_PMCALLOCATE && record->type != PMCLOG_PMCALLOCATEDYN)
		return record->type == PMCLOG_CALLCHAIN;
	uint32_t mode = event->id >> 16 & 0xf;

	return mode == PMCLOG_SYSTEM_SAMPLING || mode == PMCLOG_PROCESS_SAMPLING;
}

static void take_record(void *context, const struct pmclog_header *record)
{
	struct delivery *delivery = context;
	const struct note_header *note = note_of(record);

	if (!note || note->tag != (NOTE_TAG | NOTE_LINK_LOSS))
		delivery->has_content |= !delivery->options->only_if_sampled || is_sampling(record);
	if (!delivery->initialized && pass_start(delivery, record))
		return;
	if (delivery->parts && (!note || note->tag != delivery->joiner.tag))
		drop_parts(delivery);
	if (note)
		take_note_record(delivery, record);
	else
		pass_record(delivery, record);
}

static void pass_output(struct delivery *delivery, enum wire_channel channel, const void *data,
			size_t size)
{
	int *output = &delivery->outputs[channel];

	if (*output < 0 || write_all(*output, data, size) == size)
		return;
	*output = -1;
	if (errno == EPIPE) {
		delivery->status->output_closed = true;
	} else {
		say("cannot write the run's output: %s", strerror(errno));
		delivery->status->failed = true;
	}
}

static void take_message(void *context, enum wire_channel channel, const void *data, size_t size)
{
	struct delivery *delivery = context;

	tell_hook(delivery, channel, data, size);
	if (delivery->options->mute)
		return;
	if (channel == WIRE_STDOUT || channel == WIRE_STDERR)
		pass_output(delivery, channel, data, size);
	else if (channel == WIRE_NOTICE)
		say("%.*s", (int)size, (const char *)data);
	else if (channel == WIRE_FILE && delivery->files)
		guest_files_begin(delivery->files, data, size);
	else if (channel == WIRE_FILE_DATA && delivery->files)
		guest_files_write(delivery->files, data, size);
	else if (channel == WIRE_FILE_HOLE && delivery->files)
		guest_files_skip(delivery->files, data, size);
}

struct decoder_sinks delivery_sinks(struct delivery *delivery)
{
	return (struct decoder_sinks){.context = delivery,
				      .record = take_record,
				      .message = take_message,
				      .gap = take_gap};
}

static bool has_measurements(const struct delivery *delivery)
{
	return delivery->status->samples || delivery->has_coverage;
}

static bool was_refused(const struct receiver_status *status)
{
	return status->has_trailer &&
	       (status->trailer.end == RUN_FAILED || status->trailer.end == RUN_CANNOT_EXECUTE);
}

/* Samples and coverage of a program that failed or was stopped are still what was asked for. */
static bool has_succeeded(const struct delivery *delivery)
{
	const struct receiver_status *status = delivery->status;

	if (!status->has_trailer || status->failed || was_refused(status) ||
	    status->trailer.end == RUN_PANIC)
		return false;
	return has_measurements(delivery) ||
	       (status->trailer.end == RUN_EXITED && status->trailer.status == 0);
}

static void close_profile(struct delivery *delivery, const char *other_path)
{
	struct pmclog_header end = pmclog_header(PMCLOG_CLOSELOG, sizeof(end), delivery->tsc);
	bool wanted =
		delivery->profile && (has_measurements(delivery) ||
				      (delivery->has_content && !was_refused(delivery->status)));

	embed_finish(delivery->embed, delivery->files, wanted ? write_record : NULL, delivery);
	if (wanted) {
		write_record(delivery, &end);
		delivery->status->saved = profile_file_close(delivery->profile, other_path);
		delivery->status->failed |= !delivery->status->saved;
	} else if (delivery->profile) {
		profile_file_discard(delivery->profile);
	}
}

void delivery_close(struct delivery *delivery, const char *other_path)
{
	const struct note_link_loss *lost = &delivery->status->lost;

	if (lost->gaps)
		say("%u %s in the stream cost %s%" PRIu64 " samples, %" PRIu64
		    " other records and %" PRIu64 " bytes of output",
		    lost->gaps, lost->gaps == 1 ? "gap" : "gaps", lost->cut ? "at least " : "",
		    lost->samples, lost->records, lost->message_bytes);
	output_set_failed(!has_succeeded(delivery));
	close_profile(delivery, other_path);
	output_set_failed(!has_succeeded(delivery)); /* the profile may not have fitted */
	if (delivery->files && !guest_files_close(delivery->files))
		delivery->status->failed = true;
	drop_parts(delivery);
	free(delivery);
}
