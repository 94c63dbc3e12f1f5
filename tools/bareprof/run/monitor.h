/*
 * QEMU's monitor, which speaks the QEMU Machine Protocol (QMP). Through it the host starts the
 * guest, and learns why the guest stopped. QEMU must have -S and -action shutdown=pause.
 */
#pragma once

#include <sys/types.h>

#include "common/base.h"

enum shutdown_cause {
	SHUTDOWN_UNKNOWN,
	SHUTDOWN_SIGNAL, /* QEMU was sent SIGTERM, SIGINT or SIGHUP */
	SHUTDOWN_RESET,  /* a triple fault, or a write to a reset register */
	SHUTDOWN_POWER_OFF,
};

struct monitor {
	int socket;         /* -1 once it is closed */
	char *unread;       /* an array of array.h: the start of a line */
	pid_t *cpu_threads; /* an array: the thread that runs each CPU, once QEMU is ready */
	enum shutdown_cause cause;
	char *registers; /* of every CPU at a reset, as text; else NULL */
};

/* Takes over `socket`. */
struct monitor monitor_open(int socket);

/*
 * Call when the socket is readable. After a shutdown, it makes QEMU exit. Returns true once: when
 * QEMU has set up all its devices, and waits for monitor_start_guest.
 */
bool monitor_read(struct monitor *monitor);

void monitor_start_guest(const struct monitor *monitor);

/* Leaves `cause`, and `registers` for the caller to free. */
void monitor_close(struct monitor *monitor);
