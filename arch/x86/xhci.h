/*
 * Firmware emulates a PS/2 keyboard by taking SMIs from the USB controllers, and each SMI stalls
 * every CPU. The controllers stay the firmware's; only their SMIs are turned off for a while.
 */
#pragma once

void xhci_disable_smis(void);
void xhci_restore_smis(void);
