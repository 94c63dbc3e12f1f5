/* Describes the RAM, the plan, ACPI's root and the screen in multiboot2 tags. */
#include <efi.h>
#include <efilib.h>

#include "boot/efi/information.h"
#include "boot/multiboot.h"

#define OLD_RSDP_SIZE 20
#define NEW_RSDP_SIZE 36

static void add_tag(struct information *information, uint32_t type, const void *body, size_t size)
{
	uint32_t *tag = (uint32_t *)((char *)information + information->size);

	tag[0] = type;
	tag[1] = (uint32_t)(8 + size);
	CopyMem(tag + 2, body, size);
	information->size += (uint32_t)align_up(tag[1], 8);
}

static void add_memory_map(struct information *information, const struct free_memory *ram)
{
	struct {
		uint32_t entry_size, version;
		uint64_t entries[MAX_FREE_RANGES][3];
	} map = {.entry_size = sizeof(map.entries[0])};

	for (size_t i = 0; i < ram->count; i++) {
		map.entries[i][0] = ram->ranges[i].start;
		map.entries[i][1] = ram->ranges[i].end - ram->ranges[i].start;
		map.entries[i][2] = AVAILABLE_RAM;
	}
	add_tag(information, TAG_MEMORY_MAP, &map, 8 + ram->count * map.entry_size);
}

static void add_acpi(struct information *information)
{
	EFI_GUID new_table = ACPI_20_TABLE_GUID, old_table = ACPI_TABLE_GUID;
	void *root;

	if (!EFI_ERROR(LibGetSystemConfigurationTable(&new_table, &root)))
		add_tag(information, TAG_ACPI_NEW, root, NEW_RSDP_SIZE);
	else if (!EFI_ERROR(LibGetSystemConfigurationTable(&old_table, &root)))
		add_tag(information, TAG_ACPI_OLD, root, OLD_RSDP_SIZE);
}

static uint8_t bits_per_pixel(const EFI_GRAPHICS_OUTPUT_MODE_INFORMATION *mode)
{
	const EFI_PIXEL_BITMASK *masks = &mode->PixelInformation;

	if (mode->PixelFormat != PixelBitMask)
		return 32;
	return (uint8_t)(32 - __builtin_clz(masks->RedMask | masks->GreenMask | masks->BlueMask |
					    masks->ReservedMask | 1));
}

static bool add_framebuffer(struct information *information, EFI_HANDLE handle)
{
	EFI_GRAPHICS_OUTPUT_PROTOCOL *output;

	if (EFI_ERROR(BS->HandleProtocol(handle, &GraphicsOutputProtocol, (void **)&output)) ||
	    !output->Mode->FrameBufferBase || output->Mode->Info->PixelFormat >= PixelBltOnly)
		return false;

	const EFI_GRAPHICS_OUTPUT_MODE_INFORMATION *mode = output->Mode->Info;
	struct {
		uint64_t address;
		uint32_t pitch, width, height;
		uint8_t bits, type;
	} tag = {output->Mode->FrameBufferBase,
		 mode->PixelsPerScanLine * ((bits_per_pixel(mode) + 7U) / 8),
		 mode->HorizontalResolution,
		 mode->VerticalResolution,
		 bits_per_pixel(mode),
		 FRAMEBUFFER_RGB};

	add_tag(information, TAG_FRAMEBUFFER, &tag, sizeof(tag));
	return true;
}

/* The console that spans several screens has no framebuffer, so every output is tried. */
static void add_screen(struct information *information)
{
	EFI_HANDLE *handles;
	UINTN count;

	if (EFI_ERROR(BS->LocateHandleBuffer(ByProtocol, &GraphicsOutputProtocol, NULL, &count,
					     &handles)))
		return;
	for (size_t i = 0; i < count && !add_framebuffer(information, handles[i]);)
		i++;
	FreePool(handles);
}

void information_build(struct information *information, const struct free_memory *ram,
		       struct bytes plan, const struct loader_call *call)
{
	uint32_t start = (uint32_t)(uintptr_t)plan.data, call_address = (uint32_t)(uintptr_t)call;
	uint32_t module[] = {start, start + (uint32_t)plan.size, 0 /* an empty name */};

	information->size = offsetof(struct information, tags);
	add_tag(information, LOADER_TAG, &call_address, sizeof(call_address));
	add_tag(information, TAG_MODULE, module, sizeof(module));
	add_tag(information, TAG_EFI_SYSTEM_TABLE, &(uint64_t){(uint64_t)ST}, sizeof(uint64_t));
	add_memory_map(information, ram);
	add_acpi(information);
	add_screen(information);
	add_tag(information, TAG_END, NULL, 0);
}
