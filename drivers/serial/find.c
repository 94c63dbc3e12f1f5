/* Finds the machine's UART: where the user says, in ACPI, at a legacy port or on PCI. */
#include "arch/x86/acpi.h"
#include "arch/x86/pci.h"
#include "drivers/serial/uart.h"

#define PC_CLOCK     1843200
#define DEFAULT_BAUD 115200
#define PORTS_END    0x10000

#define PCI_CLASS_SERIAL 0x0700
#define PCI_16950        6 /* the highest programming interface that is a 16550 */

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

/* The first base address register in use holds the UART. */
static bool try_pci_function(void *uart, uint32_t function)
{
	uint32_t class = pci_read(function, PCI_CLASS) >> 8;

	if (class >> 8 != PCI_CLASS_SERIAL || (class & 0xff) > PCI_16950)
		return false;
	pci_enable(function, PCI_DECODE);
	for (uint32_t offset = PCI_BAR0; offset < PCI_BARS_END; offset += 4) {
		uint32_t bar = pci_read(function, offset);
		uint64_t address = align_down(bar, bar & PCI_BAR_IO ? 4 : 16);

		if ((bar & (PCI_BAR_IO | PCI_BAR_64)) == PCI_BAR_64)
			address |= (uint64_t)pci_read(function, offset += 4) << 32;
		if (address)
			return try_address(uart, address);
	}
	return false;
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
	return uart_open(uart)
		       ? NULL
		       : "the UART's clock cannot make the rate given with --baud; try 115200";
}
