/* Listens on every serial port that the firmware has a driver for. */
#include <efi.h>
#include <efilib.h>
#include <string.h>

#include "boot/efi/deadline.h"
#include "boot/efi/listener.h"

#define MAX_PORTS       8
#define BYTE_TIMEOUT_US 10000

static SERIAL_IO_INTERFACE *ports[MAX_PORTS], *caller;
static size_t port_count;
static bool has_first_byte; /* serial_accept has taken it from the port */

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

static bool has_input(SERIAL_IO_INTERFACE *port)
{
	uint32_t control;

	return !EFI_ERROR(port->GetControl(port, &control)) &&
	       !(control & EFI_SERIAL_INPUT_BUFFER_EMPTY);
}

static bool any_has_input(void)
{
	for (size_t i = 0; i < port_count; i++)
		if (has_input(ports[i]))
			return true;
	return false;
}

static bool begins_hello(SERIAL_IO_INTERFACE *port)
{
	char byte = 0;

	if (has_input(port))
		port->Read(port, &(UINTN){1}, &byte);
	return byte == TARGET_GREETING[0];
}

/*
 * A host starts with zeros, because the UART overflows until the target wakes from its sleep. Those
 * and any noise are skipped, but only for a while, so that a noisy line shuts nobody out.
 */
static bool serial_accept(void)
{
	if (!any_has_input())
		return false;
	for (deadline_set(2 * WAKING_MS); !deadline_has_passed();) {
		for (size_t i = 0; i < port_count; i++) {
			caller = ports[i];
			has_first_byte = begins_hello(caller);
			if (has_first_byte)
				return true;
		}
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

static bool serial_read(struct carrier *self, void *bytes, size_t size)
{
	size_t known = has_first_byte;

	(void)self;
	memcpy(bytes, TARGET_GREETING, known);
	has_first_byte = false;
	return move(caller->Read, (uint8_t *)bytes + known, size - known);
}

static bool serial_write(struct carrier *self, const void *bytes, size_t size)
{
	(void)self;
	return move(caller->Write, (void *)bytes, size);
}

struct listener serial_listener = {{serial_read, serial_write}, serial_accept, serial_hang_up};
