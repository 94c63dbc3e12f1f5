/* Sends each record and message where it belongs, and decides whether to keep the profile. */
#include "tools/bareprof/receive/delivery.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/host_call.h"
#include "tools/bareprof/receive/embed.h"
#include "tools/bareprof/receive/guest_files.h"
#include "tools/lib/host.h"
#include "tools/lib/system.h"
#include "tools/serial-decode/log_builder.h"
#include "tools/serial-decode/profile_file.h"

#define MAX_GAP_MESSAGES 3

struct delivery {
	const struct receiver_options *options;
	struct receiver_status *status;
	struct log_builder log;
	struct profile_file *profile;
	struct guest_files *files;
	struct embed *embed;
	bool has_content; /* enough has arrived to be worth a file */
	bool has_coverage;
	int outputs[2]; /* for WIRE_STDOUT and WIRE_STDERR; -1 once closed */
};

static void write_record(void *context, const struct pmclog_header *record)
{
	struct delivery *delivery = context;

	if (delivery->profile && !profile_file_put(delivery->profile, record))
		delivery->status->failed = true;
}

static void pass_record(void *context, const struct pmclog_header *record)
{
	struct delivery *delivery = context;

	delivery->status->samples += record->type == PMCLOG_CALLCHAIN;
	if (delivery->options->on_record)
		delivery->options->on_record(delivery->options->context, record);
	if (!delivery->options->mute)
		embed_record(delivery->embed, record);
	if (record->type != PMCLOG_CLOSELOG)
		write_record(delivery, record);
}

static void take_note(void *context, const struct note *note)
{
	struct delivery *delivery = context;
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

	log_builder_gap(&delivery->log);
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
	log_builder_put(&delivery->log, record);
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

/* Replaces a WIRE_SHARED_OUTPUT by the message that it stands for. Returns NULL if it cannot. */
static const void *find_output(const struct receiver_options *options, enum wire_channel *channel,
			       const void *data, size_t *size)
{
	struct host_output output;

	if (!options->take_output || *size != sizeof(output))
		return NULL;
	memcpy(&output, data, sizeof(output));
	*channel = output.channel == WIRE_STDOUT ? WIRE_STDOUT : WIRE_STDERR;
	*size = output.size;
	return options->take_output(options->context, output.size);
}

static void take_message(void *context, enum wire_channel channel, const void *data, size_t size)
{
	struct delivery *delivery = context;

	if (channel == WIRE_SHARED_OUTPUT &&
	    !(data = find_output(delivery->options, &channel, data, &size)))
		return;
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

struct delivery *delivery_open(const struct receiver_options *options,
			       struct receiver_status *status)
{
	struct delivery *delivery = allocate(1, sizeof(*delivery));
	const char *profile = options->profile;
	bool piped = profile && is_standard_output(profile);

	delivery->options = options;
	delivery->status = status;
	delivery->log =
		(struct log_builder){.context = delivery, .record = pass_record, .note = take_note};
	delivery->embed = embed_open();
	delivery->profile = profile ? profile_file_open(profile) : NULL;
	if ((profile || options->saves_files) && !options->mute)
		delivery->files = guest_files_open(piped || !profile ? "bareprof" : profile);
	delivery->outputs[WIRE_STDOUT] = piped ? STDERR_FILENO : STDOUT_FILENO;
	delivery->outputs[WIRE_STDERR] = STDERR_FILENO;
	return delivery;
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

/* A run that gave samples or coverage counts as a success even if its program failed. */
static bool has_succeeded(const struct delivery *delivery)
{
	const struct receiver_status *status = delivery->status;

	if (!status->has_trailer || status->failed || receiver_run_was_refused(status) ||
	    status->trailer.end == RUN_PANIC)
		return false;
	return has_measurements(delivery) ||
	       (status->trailer.end == RUN_EXITED && status->trailer.status == 0);
}

static void close_profile(struct delivery *delivery, const char *other_path)
{
	struct pmclog_header end = pmclog_header(PMCLOG_CLOSELOG, sizeof(end), delivery->log.tsc);
	bool wanted = delivery->profile &&
		      (has_measurements(delivery) ||
		       (delivery->has_content && !receiver_run_was_refused(delivery->status)));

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
	log_builder_drop_note(&delivery->log);
	free(delivery);
}
