/* Files in bareprof's folder, on the volume that the loader came from. No other is ever opened. */
#pragma once

#include <efi.h>

#include "boot/efi/run.h"

EFI_STATUS volume_open(EFI_HANDLE image);
void volume_close(void);

/* Calls `visit` for each file. */
EFI_STATUS volume_list(void (*visit)(const EFI_FILE_INFO *file));

/* Reads a whole file into memory from pages_allocate, which the caller frees even after an error.
 */
EFI_STATUS volume_read(CHAR16 *name, struct bytes *contents);

/* Fills `start` with the first bytes of a file. */
EFI_STATUS volume_read_start(CHAR16 *name, struct bytes start);

/* Writes a new file, and never one that exists. After an error, its first `*written` bytes remain.
 */
EFI_STATUS volume_create(CHAR16 *name, struct bytes contents, size_t *written);
