/* Connects the stages of tools/serial-decode, and restarts them for each boot in the stream. */
#include "tools/bareprof/receive/receiver.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "tools/bareprof/receive/delivery.h"
#include "tools/lib/host.h"
#include "tools/serial-decode/assembler.h"
#include "tools/serial-decode/deframer.h"

struct receiver {
	struct receiver_options options;
	struct receiver_status status;
	struct deframer deframer;
	uint64_t expected; /* the total that will have arrived when the kernel's queue is empty */

	/* The current boot. */
	uint32_t stream;
	struct assembler assembler;
	struct decoder *decoder;
	struct delivery *delivery;
};

static void begin_boot(struct receiver *receiver)
{
	struct receiver_status *status = &receiver->status;

	*status = (struct receiver_status){.bytes = status->bytes, .failed = status->failed};
	receiver->delivery = delivery_open(&receiver->options, status);
	receiver->decoder = decoder_open(delivery_sinks(receiver->delivery));
	assembler_start(&receiver->assembler, receiver->decoder);
}

/* Returns an unused name for the profile of an earlier boot, or NULL if it is not a file. */
static const char *name_aside(const char *profile)
{
	struct stat status;

	if (!profile || is_standard_output(profile) ||
	    (stat(profile, &status) == 0 && !S_ISREG(status.st_mode)))
		return NULL;
	return unused_path(profile, "");
}

static void end_boot(struct receiver *receiver, bool is_last)
{
	const struct receiver_options *options = &receiver->options;

	assembler_finish(&receiver->assembler);
	decoder_close(receiver->decoder);
	const char *aside = is_last ? NULL : name_aside(options->profile);

	delivery_close(receiver->delivery, aside);
	if (receiver->status.started && options->on_end)
		options->on_end(options->context, &receiver->status,
				aside ? aside : options->profile);
}

/* Two emulated boots may share a stream number, so a second first frame also marks a new boot. */
static bool is_new_boot(const struct receiver *receiver, const struct frame_header *header)
{
	bool is_first = !header->group && !header->position && !(header->flags & FRAME_PARITY);

	return header->stream != receiver->stream ||
	       (is_first && !(header->flags & FRAME_REPEATED) && receiver->assembler.last_sequence);
}

static void take_frame(void *context, const struct frame_header *header, const uint8_t *data)
{
	struct receiver *receiver = context;
	struct receiver_status *status = &receiver->status;
	struct assembler *assembler = &receiver->assembler;

	/* An empty parity frame is a progress frame. Its `group` is the KiB still queued. */
	if (header->flags & FRAME_PARITY && !header->size) {
		receiver->expected = receiver->deframer.total + header->group * KIB;
		return;
	}
	if (status->started && is_new_boot(receiver, header)) {
		end_boot(receiver, false);
		say("the machine has booted again");
		begin_boot(receiver);
	}
	status->started = true;
	receiver->stream = header->stream;
	if (status->finished)
		return;
	assembler_put(assembler, header, data);
	bool decoded = decoder_ended(receiver->decoder) || assembler->exhausted;

	status->finished = decoded && assembler->tail_seen;
	status->awaits_repeat = !decoded && assembler->end_seen;
	status->ending = decoded || assembler->end_seen;
}

struct receiver *receiver_open(const struct receiver_options *options)
{
	struct receiver *receiver = allocate(1, sizeof(*receiver));

	receiver->options = *options;
	deframer_start(&receiver->deframer, take_frame, receiver);
	begin_boot(receiver);
	return receiver;
}

void receiver_feed(struct receiver *receiver, const void *bytes, size_t size)
{
	struct receiver_status *status = &receiver->status;

	status->bytes += size;
	deframer_feed(&receiver->deframer, bytes, size);
	status->queued = receiver->expected - min_u64(receiver->expected, status->bytes);
	status->advice = deframer_diagnose(&receiver->deframer);
}

const struct receiver_status *receiver_status(const struct receiver *receiver)
{
	return &receiver->status;
}

struct receiver_status receiver_close(struct receiver *receiver)
{
	end_boot(receiver, true);
	struct receiver_status status = receiver->status;

	free(receiver);
	return status;
}
