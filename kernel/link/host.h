/* Calls to the host for files and standard input. Only a plan with PLAN_SERVED has them. */
#pragma once

#include "common/host_call.h"
#include "common/wire/wire.h"

/* Boot only. */
void host_start(const struct plan *plan);

/* The start of the host window. The caller sets a call's arguments here, and finds its results. */
extern struct host_call *host_window;

/* Needs the kernel lock. This CPU executes no instruction until the host has answered. */
enum host_result host_call(enum host_call_kind kind, uint32_t file);

/* Output can leave through the window, which spares its encoding. Less than this gains nothing. */
#define HOST_MIN_OUTPUT 256

static inline bool host_takes_output(void)
{
	return host_window && host_window->takes_output;
}

/* Fill up to `*size` bytes at the result, and then send them. Both need the kernel lock. */
void *host_output_room(size_t *size);
void host_output_send(enum wire_channel channel, size_t size);

static inline const void *host_at(struct plan_span span)
{
	return (const char *)host_window + span.offset;
}
