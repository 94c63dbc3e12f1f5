/* The host's side of common/host_call.h. It answers the calls of one boot, and never blocks. */
#pragma once

#include <poll.h>

#include "common/host_call.h"
#include "tools/bareprof/pack/input.h"
#include "tools/bareprof/pack/writer.h"
#include "tools/bareprof/run/machine.h"

struct server {
	struct host_call *call; /* NULL if the plan is not PLAN_SERVED */
	struct writer *window;
	int doorbell[2];
	bool is_answered;    /* the next byte from the doorbell is the second of a call */
	size_t output_taken; /* of the window's `output` */

	struct input *input;
	bool repeats_input;    /* every run must get the same bytes in the same pieces */
	bool awaits_input;     /* the current call does */
	double input_deadline; /* when it is told that there is none yet */
};

/* Adds the window and the doorbell to QEMU's command line, if the plan needs them. */
struct server server_open(const struct invocation *run, struct input *input,
			  struct qemu_command *command);

/* Call once QEMU has opened its devices, and before the guest starts. */
void server_arm(const struct server *server);

/* What to poll, and for how long at most, before the next server_serve. */
struct pollfd server_wait(const struct server *server);
int server_patience_ms(const struct server *server, int most);

/* `is_ready` is what the poll found. While the run `is_stopping`, no call waits for input. */
void server_serve(struct server *server, bool is_ready, bool is_stopping);

/* Returns the next `size` bytes of the output in the window, or NULL if there are not so many. */
const void *server_take_output(struct server *server, size_t size);

/* Whether the program is reading from a terminal. */
bool server_awaits_user(const struct server *server);

void server_close(struct server *server);
