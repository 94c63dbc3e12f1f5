/* The registers are those of the xHCI specification, sections 5.3.6 and 7.1. */
#include "arch/x86/xhci.h"
#include "arch/x86/paging.h"
#include "arch/x86/pci.h"

#define PCI_CLASS_XHCI    0x0c0330
#define HCCPARAMS1        4 /* offsets are in 32-bit words */
#define CAPABILITY_LEGACY 1
#define MAX_CAPABILITIES  64
#define SMI_ENABLES       0x0000e011U
#define SMI_EVENTS        0xe0000000U /* writing 1 clears them, and the firmware would miss them */
#define REGISTERS_SIZE    (512 * KIB) /* as far as the list of capabilities can reach */

static struct controller {
	volatile uint32_t *control; /* USBLEGCTLSTS */
	uint32_t enables;
} controllers[16];
static unsigned count;

static volatile uint32_t *find_legacy_control(volatile uint32_t *registers)
{
	uint32_t parameters = registers[HCCPARAMS1];
	uint32_t step =
		parameters == UINT32_MAX ? 0 : parameters >> 16; /* all ones: powered down */

	for (unsigned i = 0; step && i < MAX_CAPABILITIES; i++) {
		registers += step;
		if ((uint8_t)*registers == CAPABILITY_LEGACY)
			return registers + 1;
		step = *registers >> 8 & 0xff;
	}
	return NULL;
}

static bool disable_one(void *unused, uint32_t function)
{
	(void)unused;
	if (pci_read(function, PCI_CLASS) >> 8 != PCI_CLASS_XHCI ||
	    !(pci_read(function, PCI_COMMAND) & PCI_DECODE_MEMORY))
		return false;
	uint64_t address = pci_first_address(function);
	volatile uint32_t *control =
		address ? find_legacy_control(paging_map_device(address, REGISTERS_SIZE)) : NULL;

	if (control && *control & SMI_ENABLES) {
		controllers[count++] = (struct controller){control, *control & SMI_ENABLES};
		*control &= ~(SMI_ENABLES | SMI_EVENTS);
	}
	return count == COUNT_OF(controllers);
}

void xhci_disable_smis(void)
{
	pci_search(disable_one, NULL);
}

void xhci_restore_smis(void)
{
	while (count) {
		const struct controller *each = &controllers[--count];

		*each->control = (*each->control & ~SMI_EVENTS) | each->enables;
	}
}
