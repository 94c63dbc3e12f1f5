/* Appends the stream to the loader's buffer. What does not fit is counted, and dropped. */
#include <string.h>

#include "arch/x86/paging.h"
#include "boot/firmware.h"
#include "kernel/link/memory.h"

static uint64_t room(void)
{
	return firmware_loader->capacity -
	       min_u64(firmware_loader->stream_size, firmware_loader->capacity);
}

const char *memory_transport_open(struct transport *self, const struct plan *plan)
{
	const struct loader_call *loader = firmware_loader;

	(void)plan;
	if (!loader)
		return "the boot loader cannot take the stream";
	paging_map_memory(loader->buffer, loader->buffer + loader->capacity);
	self->is_direct = true;
	return NULL;
}

size_t memory_transport_send(const uint8_t *bytes, size_t size)
{
	struct loader_call *loader = firmware_loader;

	memcpy(to_virtual(loader->buffer + loader->stream_size), bytes, min_u64(size, room()));
	loader->stream_size += size;
	return size;
}

bool memory_transport_is_drained(void)
{
	return true;
}

/* No request can come this way. */
void memory_transport_listen(void)
{
}

unsigned memory_transport_pressure(void)
{
	if (!firmware_loader)
		return 0;
	return 63U - (unsigned)__builtin_clzll(firmware_loader->capacity / (room() | 1) | 1);
}
