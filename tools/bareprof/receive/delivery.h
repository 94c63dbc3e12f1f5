/* Acts on the records and messages of one boot, as receiver.h describes. */
#pragma once

#include "tools/bareprof/receive/receiver.h"
#include "tools/serial-decode/decoder.h"

struct delivery;

/* Keeps `options` and `status` until it is closed. */
struct delivery *delivery_open(const struct receiver_options *options,
			       struct receiver_status *status);
struct decoder_sinks delivery_sinks(struct delivery *delivery);
/* The profile goes to `other_path`, unless that is NULL. */
void delivery_close(struct delivery *delivery, const char *other_path);
