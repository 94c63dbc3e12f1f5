/* AMD's extended LVT entries, through which IBS interrupts. QEMU's local APIC lacks them. */
#pragma once

/* Lays them over the local APIC. Call it while the machine resets; later calls do nothing. */
void extended_lvt_attach(void);
