/* Calls to the host for files and standard input. Only a plan with PLAN_SERVED has them. */
#pragma once

#include "common/host_call.h"

/* Boot only. */
void host_start(const struct plan *plan);

/* The start of the host window. The caller sets a call's arguments here, and finds its results. */
extern struct host_call *host_window;

/* Needs the kernel lock. This CPU executes no instruction until the host has answered. */
enum host_result host_call(enum host_call_kind kind, uint32_t file);

static inline const void *host_at(struct plan_span span)
{
	return (const char *)host_window + span.offset;
}
