/* The serial stream: pmclog records and messages in checksummed frames (docs/internals/wire.md). */
#pragma once

#include "common/sample.h"

/* What travels beside the profile. Order is kept across channels and records. */
enum wire_channel {
	WIRE_STDOUT,
	WIRE_STDERR,
	WIRE_NOTICE,        /* one line from the kernel for the user, without a line end */
	WIRE_FILE,          /* struct wire_file: something that the program wrote */
	WIRE_FILE_DATA,     /* the next bytes of that file, or the target of that link */
	WIRE_INPUT_WANTED,  /* one byte; only version 0.1.0 sent it */
	WIRE_FILE_HOLE,     /* a 64-bit count of the file's next bytes, which are a hole */
	WIRE_SHARED_OUTPUT, /* struct host_output of host_call.h; never in a capture */
};

/* The mode of another name for a file that was sent before. Its data is that file's path. */
#define WIRE_HARD_LINK 0

struct wire_file {
	uint64_t size;
	uint32_t mode; /* st_mode: a regular file, a folder or a symbolic link; or WIRE_HARD_LINK */
	char path[];   /* absolute, in the guest; ends in NUL */
} PMCLOG_PACKED;

/* All that the host sends: WIRE_REQUEST and a letter. */
#define WIRE_REQUEST      "\033bp"
#define WIRE_REQUEST_STOP 's'

/*
 * Under bareprof's own QEMU the stream goes on through a virtio console after this many bytes,
 * since the UART manages only 1 MB/s.
 */
#define WIRE_UART_BYTES (32 * KIB)

struct wire_options {
	uint32_t stream; /* tells this boot from others in one capture */
	bool text_safe;  /* printable characters only */
	bool repeated;   /* the caller means to send the same bytes again after the stream's end */
};

/* Takes a whole frame, ready for the UART. Its last byte, and no other, is a line feed. */
typedef void wire_sink(void *context, const uint8_t *bytes, size_t size);

/* An encoder has one caller at a time, outside NMI. No call allocates or fails. */
struct wire_encoder;

size_t wire_encoder_size(void);

/* `memory` is wire_encoder_size() zeroed bytes, aligned to 64. */
struct wire_encoder *wire_encoder_start(void *memory, struct wire_options options, wire_sink *sink,
					void *context);

void wire_put_record(struct wire_encoder *encoder, const struct pmclog_header *record);

/* Decodes as a CALLCHAIN record, after a NOTE_ACCESS and a NOTE_SAMPLE if it needs them. */
void wire_put_sample(struct wire_encoder *encoder, const struct sample *sample);

/* A message of any size on the two output channels and WIRE_FILE_DATA; else up to 8 KiB. */
void wire_put_message(struct wire_encoder *encoder, enum wire_channel channel, const void *data,
		      size_t size);

/* Hands the sink everything put so far, at a cost of about 25 bytes. */
void wire_flush(struct wire_encoder *encoder);

/* Flushes, and ends the stream. */
void wire_finish(struct wire_encoder *encoder);

#define WIRE_PROGRESS_SIZE 32

/*
 * Makes a frame that tells the host how many bytes wait to be sent, and returns its size. It may
 * go out ahead of them, after any line feed, at most once in 2 KiB. Any CPU may call this.
 */
size_t wire_progress(struct wire_options options, uint64_t queued,
		     uint8_t line[WIRE_PROGRESS_SIZE]);
