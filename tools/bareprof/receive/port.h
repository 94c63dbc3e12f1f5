/* A serial device or a pseudo-terminal, set to pass every byte unchanged. */
#pragma once

#include "common/base.h"

struct port {
	struct sp_port *device; /* NULL for a pseudo-terminal */
	int file;               /* does not block */
};

/* Returns false, with errno set, on failure. */
bool port_open(struct port *port, const char *path, uint32_t baud);
void port_close(struct port *port);
