/* The ways in to a target. Call all of these at TPL_APPLICATION. */
#pragma once

#include <efi.h>

#include "common/target/tunnel.h"

#define PATIENCE_MS 10000 /* how long a caller may keep a read or a write waiting */

struct listener {
	struct carrier carrier;
	bool (*accept)(void); /* returns soon; if true, `carrier` leads to the caller */
	void (*hang_up)(void);
};

extern struct listener network_listener, serial_listener;

/* Starts the firmware's drivers, which then need memory. Returns the number of interfaces. */
size_t network_start(uint16_t port);

/* Call this often. It follows each interface's address, and returns the first one or NULL. */
const EFI_IPv4_ADDRESS *network_listen(void);

/* Tells the network cards to stop receiving, or to go on. */
void network_set_quiet(bool is_quiet);

/* Takes the serial ports away from the firmware's console. Returns how many there are. */
size_t serial_start(EFI_HANDLE image, uint32_t baud);
