#include "tools/serial-decode/stream/receiver.h"

#include <stdlib.h>

#include "tools/serial-decode/host.h"
#include "tools/serial-decode/stream/assembler.h"
#include "tools/serial-decode/stream/deframer.h"
#include "tools/serial-decode/stream/delivery.h"

struct receiver {
	struct receiver_options options;
	struct receiver_status status;
	struct deframer deframer;
	unsigned boots;
	uint64_t expected; /* bytes in all, once the kernel's queue is empty */

	/* The current boot. */
	uint32_t stream;
	char *profile;
	struct assembler assembler;
	struct decoder *decoder;
	struct delivery *delivery;
};

static void begin_boot(struct receiver *receiver)
{
	const char *profile = receiver->options.profile;

	receiver->boots++;
	if (profile)
		receiver->profile = receiver->boots == 1
					    ? format_text("%s", profile)
					    : format_text("%s.%u", profile, receiver->boots);
	receiver->status = (struct receiver_status){.bytes = receiver->status.bytes};
	receiver->delivery =
		delivery_open(&receiver->options, receiver->profile, &receiver->status);
	receiver->decoder = decoder_open(delivery_sinks(receiver->delivery));
	assembler_start(&receiver->assembler, receiver->decoder);
}

static void end_boot(struct receiver *receiver)
{
	assembler_finish(&receiver->assembler);
	decoder_close(receiver->decoder);
	delivery_close(receiver->delivery);
	if (receiver->status.started && receiver->options.on_end)
		receiver->options.on_end(receiver->options.context, &receiver->status,
					 receiver->profile);
	free(receiver->profile);
}

/* An emulated machine can give two boots the same number, but it repeats neither. */
static bool is_new_boot(const struct receiver *receiver, const struct frame_header *header)
{
	bool is_first = !header->group && !header->position && !(header->flags & FRAME_PARITY);

	return header->stream != receiver->stream ||
	       (is_first && !(header->flags & FRAME_REPEATED) && receiver->assembler.last_place);
}

static void take_frame(void *context, const struct frame_header *header, const uint8_t *data)
{
	struct receiver *receiver = context;
	struct receiver_status *status = &receiver->status;

	if (header->flags & FRAME_PARITY && !header->size) {
		receiver->expected = receiver->deframer.total + header->group * KIB;
		return;
	}
	if (status->started && is_new_boot(receiver, header)) {
		end_boot(receiver);
		begin_boot(receiver);
	}
	status->started = true;
	receiver->stream = header->stream;
	if (status->finished)
		return;
	assembler_put(&receiver->assembler, header, data);
	status->finished = decoder_ended(receiver->decoder) || receiver->assembler.exhausted;
	status->awaits_repeat = !status->finished && receiver->assembler.end_seen;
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
	end_boot(receiver);
	struct receiver_status status = receiver->status;

	free(receiver);
	return status;
}
