/*
 * Keeps the DHCP lease of the firmware's address alive. EDK2 stops its DHCP client as soon as it
 * has an address, or has failed to get one, and so never asks again.
 */
#pragma once

#include <efi.h>

#include "common/base.h"

/* Times are in seconds of the real-time clock, because the firmware's timers stop during runs. */
struct lease {
	struct dhcp4 *dhcp; /* NULL if the firmware has no DHCP client to lend */
	struct ip4_config2 *config;
	uint32_t address;
	uint64_t asked_at, ask_after;
	bool is_asking, was_ignored;
};

void lease_open(struct lease *lease, EFI_HANDLE interface);

/*
 * Call this often, with the interface's address, or 0.0.0.0 while it has none. It returns at once.
 * True means that the server offers another address: stop using this one, and call lease_restart.
 */
bool lease_is_replaced(struct lease *lease, EFI_IPv4_ADDRESS address);

/* Makes the firmware forget its address and ask for a new one. */
void lease_restart(struct lease *lease);
