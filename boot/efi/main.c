/* The UEFI loader. It starts the kernel once for each run, and never leaves boot services. */
#include <efi.h>
#include <efilib.h>

#include "boot/efi/stick.h"
#include "boot/efi/target.h"
#include "boot/efi/volume.h"
#include "common/stick.h"

#define READING_US 3000000

EFI_STATUS efi_main(EFI_HANDLE image, EFI_SYSTEM_TABLE *system);

/* An error makes the firmware go on to its next boot option. */
EFI_STATUS efi_main(EFI_HANDLE image, EFI_SYSTEM_TABLE *system)
{
	InitializeLib(image, system);
	BS->SetWatchdogTimer(0, 0, 0, NULL);

	EFI_STATUS status = volume_open(image);

	if (!EFI_ERROR(status)) {
		target_serve(image);
		status = stick_run_all();
		volume_close();
	}
	if (status == EFI_ALREADY_STARTED) {
		Print(u"bareprof: every run has its results already\n");
	} else {
		Print(u"bareprof: cannot find a run in \\" STICK_FOLDER " on this volume: %r\n",
		      status);
		BS->Stall(READING_US);
	}
	return status;
}
