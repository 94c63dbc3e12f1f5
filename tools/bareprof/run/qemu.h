/* The QEMU process, whose standard input and output are the guest's serial port. */
#pragma once

#include <sys/types.h>

#include "tools/bareprof/run/machine.h"
#include "tools/bareprof/run/monitor.h"
#include "tools/bareprof/run/pin.h"

struct qemu {
	pid_t pid;
	int status;     /* as from wait, after qemu_finish */
	int from, to;   /* the serial port */
	int messages;   /* its standard error; -1 once that is closed */
	int its_output; /* its own end of `from`, until the guest starts */
	bool has_written;
	struct monitor monitor;
	struct pinning pinning;
};

/* Starts QEMU. It does not get the terminal's signals, and it dies when this process ends. */
struct qemu qemu_start(const struct qemu_command *command);

/* Call when `from` is readable. Returns 0 at the end. */
size_t qemu_read(struct qemu *qemu, void *bytes, size_t size);

/* Sends a request of wire.h. It is dropped if the guest has left 256 KiB of requests unread. */
void qemu_send(const struct qemu *qemu, const void *bytes, size_t size);

/* Call when `messages` is readable, to pass them on. False if they say that the guest is stuck. */
bool qemu_relay(struct qemu *qemu);

/* Call when the monitor's socket is readable. The guest does not start without this. */
void qemu_serve_monitor(struct qemu *qemu);

/* Gives it `seconds` to end by itself, and then kills it. */
void qemu_finish(struct qemu *qemu, int seconds);

/* Says why QEMU ended before the run did. Call it at most once, after qemu_finish. */
void qemu_explain_end(const struct qemu *qemu);

void qemu_free(struct qemu *qemu);
