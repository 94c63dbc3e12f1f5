/*
 * The host's end of the serial link. Fed bytes, it writes the profile, passes the program's output
 * to standard output and error, prints the kernel's notices, and saves the files that the program
 * wrote. It explains its own failures, and any damage to the stream, on standard error.
 * The caller ignores SIGPIPE.
 */
#pragma once

#include "common/note.h"
#include "common/wire/wire.h"

/* Of the current boot, but for `bytes` and `failed`. */
struct receiver_status {
	uint64_t bytes, samples;
	uint64_t queued;    /* bytes still to come, by the kernel's last word */
	uint64_t gaps;      /* stretches of the stream that could not be repaired */
	const char *advice; /* NULL, or what seems wrong with the link; for the caller to say */
	const char *saved;  /* where the profile is, once it is in place */
	bool started;       /* a frame has arrived */
	bool ending;        /* the sender has come to the end of the stream */
	bool finished;      /* and its last frame is here, and nothing is awaited */
	bool awaits_repeat; /* its end has passed, but a later copy may fill its holes */
	bool output_closed; /* nobody reads standard output or error any more: stop the run */
	bool failed;        /* something could not be written: stop the run */
	bool has_trailer;
	struct note_trailer trailer;
	struct note_link_loss lost; /* the sum so far */
};

struct receiver_options {
	/* NULL for none, and then no files are saved. Boots before the last go to PROFILE.N. */
	const char *profile;
	bool only_if_sampled; /* no profile of a run that neither samples nor traces */
	bool mute;            /* only call the hooks: no output, notices, backtraces or files */

	/* Any hook may be NULL. What it is given lasts until it returns. */
	void *context;
	record_sink *on_record; /* each record, in the profile's order */

	/* Each note as a whole payload, as in struct note of log/record.h. */
	void (*on_note)(void *context, enum note_kind kind, const void *payload, size_t size);

	/* Each message, before the receiver acts on it: the time to clear a progress line. */
	void (*on_message)(void *context, enum wire_channel channel, const void *data, size_t size);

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
 * Ends the profile, even of a stream that was cut, puts it in place and frees the receiver.
 * If no record arrived or the kernel refused the run, it writes no profile. It tells
 * output_set_failed how the run ended, so close the run's other outputs after this.
 */
struct receiver_status receiver_close(struct receiver *receiver);
