/* The loop that reads a source until its stream ends, its time is up or the user interrupts it. */
#include "tools/bareprof/receive/source.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/bareprof/receive/port.h"
#include "tools/lib/claims.h"
#include "tools/lib/host.h"
#include "tools/lib/interrupt.h"

#define TICK_SECONDS   0.25
#define LINGER_SECONDS 1  /* how long a pipe gets to start another boot */
#define REPEAT_SECONDS 10 /* how long to wait for missing frames at the stream's end */

struct source {
	struct source_options options;
	struct port port; /* only `file` is set, unless this is a terminal */
	bool is_terminal;
	bool stop_sent, advised, failed;
	double started, last_tick, last_input, last_unfinished;
};

struct source *source_open(const struct source_options *options)
{
	const char *name = options->name;
	bool is_input = strcmp(name, "-") == 0;
	struct stat status;
	bool is_terminal = !is_input && stat(name, &status) == 0 && S_ISCHR(status.st_mode);
	struct port port = {.file = STDIN_FILENO};

	claim_input(name);
	if (is_terminal)
		port_open(&port, name, options->baud);
	else if (!is_input)
		port.file = open(name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (port.file < 0)
		fatal("cannot open %s%s: %s", name, is_terminal ? " as a serial port" : "",
		      strerror(errno));
	struct source *source = allocate(1, sizeof(*source));

	*source = (struct source){.options = *options, .port = port, .is_terminal = is_terminal};
	if (is_input)
		source->options.name = "standard input";
	return source;
}

/* Returns false at the end of input. A USB adapter that is pulled out is waited for. */
static bool read_some(struct source *source, struct receiver *receiver)
{
	static uint8_t bytes[64 * KIB];
	ssize_t size = read(source->port.file, bytes, sizeof(bytes));

	if (size > 0) {
		receiver_feed(receiver, bytes, (size_t)size);
		source->last_input = seconds_now();
	} else if (size < 0 && (errno == EAGAIN || errno == EINTR)) {
		return true;
	} else if (source->port.device) {
		say("%s is gone; waiting for it to come back", source->options.name);
		port_close(&source->port);
		return true;
	} else if (size < 0 && !source->is_terminal) {
		say("cannot read %s: %s", source->options.name, strerror(errno));
		source->failed = true;
	}
	return size > 0;
}

static void tick(struct source *source, const struct receiver_status *status)
{
	source->last_tick = seconds_now();
	if (source->port.file < 0)
		port_open(&source->port, source->options.name, source->options.baud);
	if (status->advice && source->is_terminal && !source->advised) {
		say("%s", status->advice);
		source->advised = true;
	}
	if (source->options.tick)
		source->options.tick(source->options.context, status);
}

static bool user_gives_up(struct source *source, const struct receiver_status *status)
{
	if (interrupt_signal() != SIGINT || interrupt_is_urgent() || !source->is_terminal ||
	    !status->started)
		return interrupt_signal();
	if (!source->stop_sent && write(source->port.file, STOP_REQUEST, strlen(STOP_REQUEST)) > 0)
		say("asked the machine to stop; press Ctrl-C again to keep only what has arrived");
	source->stop_sent = true;
	return false;
}

/* A file is never `idle`, so it is read to its end. */
static bool is_done(struct source *source, const struct receiver_status *status, bool idle)
{
	double time = seconds_now(), timeout = source->options.timeout;

	if (!status->finished)
		source->last_unfinished = time;
	else if (source->is_terminal || (idle && time > source->last_unfinished + LINGER_SECONDS))
		return true;
	if (timeout > 0 && time > source->started + timeout) {
		if (!status->finished)
			say("timed out after %g s", timeout);
		source->failed = !status->finished;
		return true;
	}
	return (status->ending && time > source->last_input + REPEAT_SECONDS) ||
	       user_gives_up(source, status);
}

bool source_drain(struct source *source, struct receiver *receiver)
{
	const struct receiver_status *status = receiver_status(receiver);

	interrupt_catch();
	source->started = source->last_tick = source->last_unfinished = seconds_now();
	for (;;) {
		struct pollfd input = {.fd = source->port.file, .events = POLLIN};
		bool idle = poll(&input, 1, 0) <= 0;

		if (is_done(source, status, idle))
			break;
		if ((!idle || poll(&input, 1, TICK_SECONDS * 1000) > 0) &&
		    !read_some(source, receiver))
			break;
		if (seconds_now() >= source->last_tick + TICK_SECONDS)
			tick(source, status);
	}
	bool succeeded = !source->failed;

	interrupt_dismiss(); /* it is the usual way to end listening, and no failure */
	port_close(&source->port);
	free(source);
	return succeeded;
}
