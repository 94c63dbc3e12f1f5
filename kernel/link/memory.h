/* The transport that writes the stream into the UEFI loader's buffer. See transport.h. */
#pragma once

#include "kernel/link/transport.h"

const char *memory_transport_open(struct transport *self, const struct plan *plan);
size_t memory_transport_send(const uint8_t *bytes, size_t size);
bool memory_transport_is_drained(void);
void memory_transport_listen(void);

/* Returns 0 until the buffer is half full, plus 1 each time its free room halves. */
unsigned memory_transport_pressure(void);
