/* Reads and writes PCI configuration space, and enumerates the devices. */
#include "arch/x86/pci.h"
#include "arch/x86/instructions.h"

#define ADDRESS_PORT  0xcf8
#define DATA_PORT     0xcfc
#define ENABLE        0x80000000U
#define FUNCTIONS     0x10000
#define MULTIFUNCTION 0x800000U

uint32_t pci_read(uint32_t function, uint32_t offset)
{
	out32(ADDRESS_PORT, ENABLE | function << 8 | offset);
	return in32(DATA_PORT);
}

void pci_write(uint32_t function, uint32_t offset, uint32_t value)
{
	out32(ADDRESS_PORT, ENABLE | function << 8 | offset);
	out32(DATA_PORT, value);
}

/* The upper half is the status, which a write of zeros leaves alone. */
void pci_enable(uint32_t function, uint32_t bits)
{
	pci_write(function, PCI_COMMAND, (uint16_t)pci_read(function, PCI_COMMAND) | bits);
}

uint64_t pci_first_address(uint32_t function)
{
	for (uint32_t offset = PCI_BAR0; offset < PCI_BARS_END; offset += 4) {
		uint32_t bar = pci_read(function, offset);
		uint64_t address = align_down(bar, bar & PCI_BAR_IO ? 4 : 16);

		if ((bar & (PCI_BAR_IO | PCI_BAR_64)) == PCI_BAR_64)
			address |= (uint64_t)pci_read(function, offset += 4) << 32;
		if (address)
			return address;
	}
	return 0;
}

bool pci_search(bool (*accept)(void *context, uint32_t function), void *context)
{
	for (uint32_t device = 0; device < FUNCTIONS; device += 8) {
		if (pci_read(device, PCI_ID) == UINT32_MAX)
			continue;
		uint32_t functions = pci_read(device, PCI_HEADER) & MULTIFUNCTION ? 8 : 1;

		for (uint32_t i = 0; i < functions; i++)
			if (accept(context, device + i))
				return true;
	}
	return false;
}
