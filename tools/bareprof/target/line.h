/* The host's end of the TCP connection or serial line that leads to a target. */
#pragma once

#include "common/target/tunnel.h"
#include "tools/bareprof/receive/port.h"

#define LINE_PATIENCE_SECONDS 60

struct line {
	struct carrier carrier; /* its calls also fail once a signal has come */
	struct port port;       /* for TCP, just the socket */
	uint32_t baud;          /* 0 for TCP */
	double patience; /* seconds for each read or write, besides a serial line's own time */
	double greeting_deadline; /* by seconds_now, as noise alone could keep a greeting going */
	void (*tick)(void);       /* called while it waits; may be NULL */
};

/* Whether a value of --machine names a target. One that does so wrongly is a usage error. */
bool names_target(const char *machine);

/* Opens the line and the tunnel through it. Returns false if a signal came; else failure is fatal.
 */
bool line_open(struct line *line, struct tunnel *tunnel, const char *machine, uint32_t baud);

void line_close(struct line *line);
