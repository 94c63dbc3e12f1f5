/*
 * The receiver, on any input. Checksums would keep a fuzzer out of the deeper layers, so the first
 * byte says whether the rest is the serial line itself, frames to be assembled, or packets.
 */
#include <ftw.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "tests/fuzz/fuzz.h"
#include "tools/bareprof/receive/delivery.h"
#include "tools/lib/host.h"
#include "tools/serial-decode/assembler.h"

static const struct receiver_options options = {.profile = "made/profile"};

static void feed_frames(struct decoder *decoder, const uint8_t *data, size_t size)
{
	static uint8_t body[FRAME_MAX_BYTES];
	struct assembler assembler;
	uint64_t word;

	assembler_start(&assembler, decoder);
	for (size_t at = 0; at + sizeof(word) <= size; at += sizeof(word)) {
		memcpy(&word, data + at, sizeof(word));
		struct frame_header header = frame_unpack(word, 0);

		memcpy(body, data + at, min_u64(size - at, sizeof(body)));
		header.group %= 8;
		assembler_put(&assembler, &header, body);
	}
	assembler_finish(&assembler);
}

static void feed_below_checksums(bool frames, const uint8_t *data, size_t size)
{
	struct receiver_status status = {0};
	struct delivery *delivery = delivery_open(&options, &status);
	struct decoder *decoder = decoder_open(delivery_sinks(delivery));

	if (frames)
		feed_frames(decoder, data, size);
	else
		decoder_feed(decoder, data, size);
	decoder_close(decoder);
	delivery_close(delivery, NULL);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
	return remove(path);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (!size)
		return 0;
	mkdir("made", S_IRWXU);
	if (data[0] % 4 == 0) {
		struct receiver *receiver = receiver_open(&options);

		receiver_feed(receiver, data + 1, size - 1);
		receiver_close(receiver);
	} else {
		feed_below_checksums(data[0] % 4 == 1, data + 1, size - 1);
	}
	nftw("made", remove_entry, 16, FTW_DEPTH | FTW_PHYS);
	return 0;
}
