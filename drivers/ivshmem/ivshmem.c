#include "drivers/ivshmem/ivshmem.h"
#include "arch/x86/pci.h"

#define IVSHMEM_ID 0x11101af4
#define MEMORY_BAR (PCI_BAR0 + 8) /* BAR2 and BAR3 hold one 64-bit address */

static bool open_function(void *context, uint32_t function)
{
	const uint64_t *address = context;

	if (pci_read(function, PCI_ID) != IVSHMEM_ID)
		return false;
	pci_write(function, MEMORY_BAR, (uint32_t)*address);
	pci_write(function, MEMORY_BAR + 4, (uint32_t)(*address >> 32));
	pci_enable(function, PCI_DECODE);
	return true;
}

bool ivshmem_open(uint64_t address)
{
	return pci_search(open_function, &address);
}
