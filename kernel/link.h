/* The serial link to the host. Any task may call these; the time that they take is not measured. */
#pragma once

#include "common/wire.h"

/* `data` is kernel memory. Output is never dropped: this waits when the queue is full. */
void link_send(enum wire_channel channel, const void *data, size_t size);

/* Asks the host for more standard input, and waits. Returns up to WIRE_MAX_INPUT bytes; 0 at the
 * end. */
size_t link_read_input(uint8_t buffer[WIRE_MAX_INPUT]);
