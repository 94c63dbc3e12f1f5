/*
 * The host's end of the serial link. It decodes the bytes that it is fed, writes the profile,
 * passes on the program's output, prints the kernel's notices, and saves the program's files. It
 * reports its own failures and any damage to the stream. The caller must ignore SIGPIPE.
 */
#pragma once

#include "common/note.h"
#include "common/wire/wire.h"

#define STOP_REQUEST WIRE_REQUEST "s"
_Static_assert(WIRE_REQUEST_STOP == 's', "STOP_REQUEST must end in the request's letter");

/* All fields but `bytes` and `failed` describe the current boot only. */
struct receiver_status {
	uint64_t bytes, samples;
	uint64_t queued;    /* bytes that the kernel last said it had yet to send */
	uint64_t gaps;      /* stretches of the stream that could not be repaired */
	const char *advice; /* what seems wrong with the link, for the caller to print */
	const char *saved;  /* the path of the finished profile */
	bool started;       /* a frame has arrived */
	bool ending;        /* the sender has come to the end of the stream */
	bool finished;      /* the last frame has arrived, and nothing is awaited */
	bool awaits_repeat; /* its end has passed, but a later copy may fill its holes */
	bool output_closed; /* nobody reads standard output or error any more: stop the run */
	bool failed;        /* something could not be written: stop the run */
	bool has_trailer;
	struct note_trailer trailer;
	struct note_link_loss lost; /* the sum so far */
};

/* Whether the kernel could not start the run at all. */
static inline bool receiver_run_was_refused(const struct receiver_status *status)
{
	return status->has_trailer &&
	       (status->trailer.end == RUN_FAILED || status->trailer.end == RUN_CANNOT_EXECUTE);
}

struct receiver_options {
	/* NULL for none. Boots before the last go to PROFILE.N. */
	const char *profile;
	bool saves_files;     /* even without a profile, in bareprof.files */
	bool only_if_sampled; /* no profile of a run that neither samples nor traces */
	bool mute;            /* only call the hooks: no output, notices, backtraces or files */

	/* Any hook may be NULL. What it is given lasts until it returns. */
	void *context;
	record_sink *on_record; /* each record, in the profile's order */

	/* Gets the whole payload of each note, as in struct note of record.h. */
	void (*on_note)(void *context, enum note_kind kind, const void *payload, size_t size);

	/* Gets each message before it is printed, so that a progress line can be cleared. */
	void (*on_message)(void *context, enum wire_channel channel, const void *data, size_t size);

	/* Returns the next `size` bytes of output from the host window, or NULL. */
	const void *(*take_output)(void *context, size_t size);

	/* After each boot, when its files are closed. */
	void (*on_end)(void *context, const struct receiver_status *status, const char *profile);
};

struct receiver;

/* Ends the process, having said why, if the profile cannot be created. */
struct receiver *receiver_open(const struct receiver_options *options);

/* Acts on every whole frame at once. Blocks while standard output or error does. */
void receiver_feed(struct receiver *receiver, const void *bytes, size_t size);

const struct receiver_status *receiver_status(const struct receiver *receiver);

/*
 * Finishes the profile, even if the stream was cut, and frees the receiver. It writes no profile if
 * no record arrived or the kernel refused the run. It calls output_set_failed, so close the run's
 * other outputs after this.
 */
struct receiver_status receiver_close(struct receiver *receiver);
