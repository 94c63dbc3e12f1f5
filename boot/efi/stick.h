/* Carries out the runs that the volume holds, and saves their results there. */
#pragma once

#include <efi.h>

/* Call volume_open first. Returns only if no run was made. */
EFI_STATUS stick_run_all(void);
