/* Waits for runs from a host, over the network and on serial ports. */
#pragma once

#include <efi.h>

/* Call volume_open first. Returns only if the volume is not a target's. */
void target_serve(EFI_HANDLE image);
