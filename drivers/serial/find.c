/* Finds the machine's UART: where the user says, in ACPI, at a legacy port or on PCI. */
#include "arch/x86/acpi.h"
#include "arch/x86/pci.h"
#include "drivers/serial/uart.h"

#define PC_CLOCK     1843200
#define DEFAULT_BAUD 115200
#define PORTS_END    0x10000

#define PCI_CLASS_SERIAL 0x0700
#define PCI_16950        6      /* the highest programming interface that is a 16550 */
#define PCI_VENDOR_WCH   0x1c00 /* its PCIe parts, CH382 and CH384 */
#define WCH_OFFSET       0xc0
#define OXPCIE_ID        0xc0001415U /* Oxford's devices Cxxxh, such as the OXPCIe952 */
#define OXPCIE_ID_MASK   0xf000ffffU
#define OXPCIE_OFFSET    0x1000

static const struct uart *found;

struct spcr {
	struct acpi_header header;
	uint8_t interface, reserved[3];
	struct acpi_address base;
	uint8_t interrupt[6], baud, unused[17];
	uint32_t clock; /* from revision 3 */
} __attribute__((packed));

_Static_assert(offsetof(struct spcr, baud) == 58 && offsetof(struct spcr, clock) == 76, "SPCR");

static const struct {
	uint16_t port;
	uint8_t irq;
} legacy[] = {{0x3f8, 4}, {0x2f8, 3}, {0x3e8, 4}, {0x2e8, 3}};

static bool try_port(struct uart *uart, uint64_t port)
{
	*uart = (struct uart){.address = port, .clock = PC_CLOCK, .baud = DEFAULT_BAUD};
	for (size_t i = 0; i < COUNT_OF(legacy); i++)
		if (legacy[i].port == port)
			uart->irq = legacy[i].irq;
	return uart_answers(uart);
}

static bool try_memory(struct uart *uart, uint64_t address, uint8_t width)
{
	*uart = (struct uart){.address = address, .width = width};
	return uart_answers(uart);
}

static bool try_address(struct uart *uart, uint64_t address)
{
	if (address < PORTS_END)
		return try_port(uart, address);
	return try_memory(uart, address, 4) || try_memory(uart, address, 1);
}

/* ACPI's access sizes 1, 2 and 3 mean 8, 16 and 32 bits. Some firmware gives only the bit width. */
static uint8_t register_width(const struct acpi_address *base)
{
	if (base->access_size == 3 || base->bit_width == 32)
		return 4;
	return base->access_size == 2 ? 2 : 1;
}

static bool try_spcr(struct uart *uart)
{
	static const uint32_t bauds[] = {[3] = 9600, [4] = 19200, [6] = 57600, [7] = 115200};
	const struct spcr *spcr = (const struct spcr *)acpi_table("SPCR");

	if (!spcr || spcr->header.length < sizeof(*spcr) || !spcr->base.address ||
	    (spcr->interface > 1 && spcr->interface != 0x12))
		return false;
	if (!(spcr->base.space ? try_port(uart, spcr->base.address)
			       : try_memory(uart, spcr->base.address, register_width(&spcr->base))))
		return false;
	uart->baud = spcr->baud < COUNT_OF(bauds) ? bauds[spcr->baud] : 0;
	if (spcr->header.revision >= 3 && spcr->clock)
		uart->clock = spcr->clock;
	return true;
}

/*
 * A card's first UART is at the start of its first base address register, with two exceptions. The
 * Oxford parts have a clock of 62.5 MHz, but after a reset they divide it down to a PC's.
 */
static bool try_pci_function(void *context, uint32_t function)
{
	uint32_t class = pci_read(function, PCI_CLASS) >> 8, id = pci_read(function, PCI_ID);
	struct uart *uart = context;

	if (class >> 8 != PCI_CLASS_SERIAL || (class & 0xff) > PCI_16950)
		return false;
	pci_enable(function, PCI_DECODE);
	uint64_t address = pci_first_address(function);

	if (!address)
		return false;
	if ((uint16_t)id == PCI_VENDOR_WCH)
		return try_address(uart, address + WCH_OFFSET);
	if ((id & OXPCIE_ID_MASK) != OXPCIE_ID || address < PORTS_END)
		return try_address(uart, address);
	bool answers = try_memory(uart, address + OXPCIE_OFFSET, 1);

	uart->clock = PC_CLOCK;
	uart->baud = DEFAULT_BAUD;
	return answers;
}

static bool try_all(struct uart *uart)
{
	if (try_spcr(uart))
		return true;
	for (size_t i = 0; i < COUNT_OF(legacy); i++)
		if (try_port(uart, legacy[i].port))
			return true;
	return pci_search(try_pci_function, uart);
}

const char *uart_find(struct uart *uart, uint64_t address, uint32_t baud)
{
	if (address && !try_address(uart, address))
		return "no UART answers at the address given with --uart";
	if (!address && !try_all(uart))
		return "no UART in ACPI's SPCR table, at the legacy ports or on PCI; a USB adapter "
		       "will not do on this side";
	if (baud && baud != uart->baud) {
		uart->baud = baud;
		uart->clock = uart->clock ? uart->clock : PC_CLOCK;
	}
	if (!uart_open(uart))
		return "the UART's clock cannot make the rate given with --baud; try 115200";
	found = uart;
	return NULL;
}

const struct uart *uart_found(void)
{
	return found;
}
