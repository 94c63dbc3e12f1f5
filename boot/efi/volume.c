/* Reads and writes through the firmware's FAT driver. */
#include "boot/efi/volume.h"

#include <efilib.h>

#include "boot/efi/memory.h"
#include "common/stick.h"

#define CHUNK        MIB /* some firmware fails on larger transfers */
#define LONGEST_NAME 256

static EFI_FILE_HANDLE folder;

EFI_STATUS volume_open(EFI_HANDLE image)
{
	EFI_LOADED_IMAGE *loaded;
	EFI_STATUS status = BS->HandleProtocol(image, &LoadedImageProtocol, (void **)&loaded);
	EFI_FILE_HANDLE root = EFI_ERROR(status) ? NULL : LibOpenRoot(loaded->DeviceHandle);

	if (!root)
		return EFI_NO_MEDIA;
	status = root->Open(root, &folder, (CHAR16[]){u"" STICK_FOLDER}, EFI_FILE_MODE_READ, 0);
	root->Close(root);
	return status;
}

void volume_close(void)
{
	folder->Close(folder);
}

EFI_STATUS volume_list(void (*visit)(const EFI_FILE_INFO *file))
{
	union {
		EFI_FILE_INFO file;
		uint8_t bytes[sizeof(EFI_FILE_INFO) + LONGEST_NAME * sizeof(CHAR16)];
	} entry;
	EFI_STATUS status = folder->SetPosition(folder, 0);

	while (!EFI_ERROR(status)) {
		UINTN size = sizeof(entry);

		status = folder->Read(folder, &size, &entry);
		if (EFI_ERROR(status) || !size)
			break;
		visit(&entry.file);
	}
	return status;
}

/* Calls a file's Read or Write until all of `bytes` is done, or it fails. */
static EFI_STATUS transfer(EFI_FILE_HANDLE file, EFI_FILE_READ operation, struct bytes bytes,
			   size_t *done)
{
	for (*done = 0; *done < bytes.size;) {
		UINTN size = min_u64(bytes.size - *done, CHUNK);
		EFI_STATUS status = operation(file, &size, (char *)bytes.data + *done);

		if (EFI_ERROR(status) || !size)
			return EFI_ERROR(status) ? status : EFI_END_OF_FILE;
		*done += size;
	}
	return EFI_SUCCESS;
}

static EFI_STATUS read_whole(EFI_FILE_HANDLE file, struct bytes *contents)
{
	EFI_FILE_INFO *information = LibFileInfo(file);
	size_t done;

	if (!information)
		return EFI_DEVICE_ERROR;
	*contents = pages_allocate(information->FileSize);
	FreePool(information);
	return contents->data ? transfer(file, file->Read, *contents, &done) : EFI_OUT_OF_RESOURCES;
}

EFI_STATUS volume_read(CHAR16 *name, struct bytes *contents)
{
	EFI_FILE_HANDLE file;
	EFI_STATUS status = folder->Open(folder, &file, name, EFI_FILE_MODE_READ, 0);

	*contents = (struct bytes){0};
	if (EFI_ERROR(status))
		return status;
	status = read_whole(file, contents);
	file->Close(file);
	return status;
}

EFI_STATUS volume_read_start(CHAR16 *name, struct bytes start)
{
	EFI_FILE_HANDLE file;
	EFI_STATUS status = folder->Open(folder, &file, name, EFI_FILE_MODE_READ, 0);
	size_t done;

	if (EFI_ERROR(status))
		return status;
	status = transfer(file, file->Read, start, &done);
	file->Close(file);
	return status;
}

/* UEFI's mode for creating a file also opens one that exists, so that is ruled out first. */
static EFI_STATUS open_new(CHAR16 *name, EFI_FILE_HANDLE *file)
{
	EFI_STATUS status = folder->Open(folder, file, name, EFI_FILE_MODE_READ, 0);

	if (status == EFI_NOT_FOUND)
		return folder->Open(folder, file, name,
				    EFI_FILE_MODE_READ | EFI_FILE_MODE_WRITE | EFI_FILE_MODE_CREATE,
				    0);
	if (EFI_ERROR(status))
		return status;
	(*file)->Close(*file);
	return EFI_ACCESS_DENIED;
}

/* Close reports no error, so only Flush can tell that the bytes have reached the device. */
EFI_STATUS volume_create(CHAR16 *name, struct bytes contents, size_t *written)
{
	EFI_FILE_HANDLE file;
	EFI_STATUS status = open_new(name, &file);

	*written = 0;
	if (EFI_ERROR(status))
		return status;
	status = transfer(file, file->Write, contents, written);

	EFI_STATUS flushed = file->Flush(file);

	if (EFI_ERROR(flushed))
		*written = 0;
	if (*written)
		file->Close(file);
	else
		file->Delete(file);
	return EFI_ERROR(status) ? status : flushed;
}
