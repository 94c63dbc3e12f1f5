/* Drives a virtio console through the legacy PCI interface, with one buffer and no interrupts. */
#include <string.h>

#include "arch/x86/instructions.h"
#include "arch/x86/paging.h"
#include "arch/x86/pci.h"
#include "drivers/virtio/console.h"

#define CONSOLE_ID       0x10031af4
#define PORTS            0xc000 /* qboot assigns no I/O ports, so these are free */
#define TRANSMIT_QUEUE   1
#define QUEUE_SIZE       128
#define STATUS_DRIVER    0x3 /* ACKNOWLEDGE and DRIVER */
#define STATUS_DRIVER_OK 0x7
#define NO_INTERRUPT     1

enum {
	QUEUE_PAGE = PORTS + 8,
	QUEUE_LENGTH = PORTS + 12,
	QUEUE_SELECT = PORTS + 14,
	QUEUE_NOTIFY = PORTS + 16,
	STATUS = PORTS + 18
};

/* The transmit virtqueue. Only descriptor 0 is used, so the available ring stays all zeros. */
static struct {
	struct {
		uint64_t address;
		uint32_t size;
		uint16_t flags, next;
	} descriptors[QUEUE_SIZE];
	uint16_t available_flags;
	_Atomic uint16_t available_index;
	uint16_t available[QUEUE_SIZE];

	_Alignas(PAGE_SIZE) uint16_t used_flags;
	_Atomic uint16_t used_index;
	uint32_t used[2 * QUEUE_SIZE];

	uint8_t buffer[2 * KIB];
} queue;

static bool open_function(void *unused, uint32_t function)
{
	(void)unused;
	if (pci_read(function, PCI_ID) != CONSOLE_ID)
		return false;
	pci_write(function, PCI_BAR0, PORTS);
	pci_enable(function, PCI_DECODE | PCI_BUS_MASTER);
	out8(STATUS, STATUS_DRIVER);
	out16(QUEUE_SELECT, TRANSMIT_QUEUE);
	if (in16(QUEUE_LENGTH) != QUEUE_SIZE)
		return false;
	queue.descriptors[0].address = (uint64_t)queue.buffer - KERNEL_BASE;
	queue.available_flags = NO_INTERRUPT;
	out32(QUEUE_PAGE, (uint32_t)(((uint64_t)&queue - KERNEL_BASE) / PAGE_SIZE));
	out8(STATUS, STATUS_DRIVER_OK);
	return true;
}

bool virtio_console_open(void)
{
	return pci_search(open_function, NULL);
}

size_t virtio_console_send(const uint8_t *bytes, size_t size)
{
	size = min_u64(size, sizeof(queue.buffer));
	memcpy(queue.buffer, bytes, size);
	queue.descriptors[0].size = (uint32_t)size;
	queue.available_index++;
	out16(QUEUE_NOTIFY, TRANSMIT_QUEUE);
	while (queue.used_index != queue.available_index)
		spin_pause();
	return size;
}
