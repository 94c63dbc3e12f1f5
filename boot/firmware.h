/* Giving the machine back to the UEFI loader, whose firmware still needs its timer. */
#pragma once

#include "boot/loader.h"

/* NULL unless bareprof's own loader started the kernel. boot_read sets it. */
extern struct loader_call *firmware_loader;

/* Boot only: after acpi_start, and before any timer or interrupt controller is touched. */
void firmware_save_devices(void);

/* Only on the boot CPU, with interrupts off and the other CPUs stopped. */
_Noreturn void firmware_return(void);
