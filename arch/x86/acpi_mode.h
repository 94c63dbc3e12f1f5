/* In ACPI mode the chipset sends its events to the system, which here ignores them, and not as
 * SMIs. */
#pragma once

#include "common/base.h"

/* Asks the firmware for ACPI mode, and waits up to three seconds. Returns whether the machine is in
 * it. */
bool acpi_mode_enter(void);

/* Asks the firmware to take the events back, if acpi_mode_enter took them. Any CPU may call this.
 */
void acpi_mode_leave(void);
