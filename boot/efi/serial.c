/* Listens on every serial port that the firmware has a driver for. */
#include <efi.h>
#include <efilib.h>

#include "boot/efi/deadline.h"
#include "boot/efi/listener.h"

#define MAX_PORTS       8
#define BYTE_TIMEOUT_US 10000

static SERIAL_IO_INTERFACE *ports[MAX_PORTS], *caller;
static size_t port_count;
static bool is_waking;

/* Opening a port exclusively stops the console from reading it and from writing to it. */
static bool open_port(EFI_HANDLE image, EFI_HANDLE handle, uint32_t baud,
		      SERIAL_IO_INTERFACE **port)
{
	return !EFI_ERROR(BS->OpenProtocol(handle, &SerialIoProtocol, (void **)port, image, NULL,
					   EFI_OPEN_PROTOCOL_EXCLUSIVE)) &&
	       !EFI_ERROR((*port)->SetAttributes(*port, baud, 0, BYTE_TIMEOUT_US, NoParity, 8,
						 OneStopBit));
}

size_t serial_start(EFI_HANDLE image, uint32_t baud)
{
	EFI_HANDLE *handles;
	UINTN count;

	if (EFI_ERROR(
		    BS->LocateHandleBuffer(ByProtocol, &SerialIoProtocol, NULL, &count, &handles)))
		return 0;
	for (size_t i = 0; i < count && port_count < MAX_PORTS; i++)
		port_count += open_port(image, handles[i], baud, &ports[port_count]);
	FreePool(handles);
	return port_count;
}

static bool serial_accept(void)
{
	for (size_t i = 0; i < port_count; i++) {
		uint32_t control;

		caller = ports[i];
		is_waking = !EFI_ERROR(caller->GetControl(caller, &control)) &&
			    !(control & EFI_SERIAL_INPUT_BUFFER_EMPTY);
		if (is_waking)
			return true;
	}
	return false;
}

static void serial_hang_up(void)
{
}

/* Whatever the status, the firmware says how many bytes it moved. Only silence is a failure. */
static bool move(EFI_SERIAL_READ transfer, uint8_t *bytes, size_t size)
{
	for (UINTN moved = size; size; bytes += moved, size -= moved) {
		if (moved)
			deadline_set(PATIENCE_MS);
		else if (deadline_has_passed())
			return false;
		moved = size;
		transfer(caller, &moved, bytes);
	}
	return true;
}

/* A host starts with zeros, because the UART overflows until the target wakes from its sleep. */
static bool serial_read(struct carrier *self, void *bytes, size_t size)
{
	uint8_t *first = bytes;

	(void)self;
	do {
		if (!move(caller->Read, first, 1))
			return false;
	} while (is_waking && !*first);
	is_waking = false;
	return move(caller->Read, first + 1, size - 1);
}

static bool serial_write(struct carrier *self, const void *bytes, size_t size)
{
	(void)self;
	return move(caller->Write, (void *)bytes, size);
}

struct listener serial_listener = {{serial_read, serial_write}, serial_accept, serial_hang_up};
