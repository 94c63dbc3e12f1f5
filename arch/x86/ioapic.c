/* Routes device interrupts through the I/O APICs, and masks the legacy 8259s. */
#include "arch/x86/acpi.h"
#include "arch/x86/apic.h"
#include "arch/x86/instructions.h"
#include "arch/x86/paging.h"
#include "arch/x86/trap.h"

#define SELECT        0
#define WINDOW        4
#define VERSION       0x01
#define REDIRECTION   0x10
#define ACTIVE_LOW    0x2000U
#define DELIVERY_MODE 0x0700U
#define DELIVERY_SMI  0x0200U
#define PIC_PRIMARY   0x20
#define PIC_SECONDARY 0xa0

/* Written at boot. */
static struct ioapic {
	volatile uint32_t *registers;
	uint32_t first_input, input_count;
} ioapics[ACPI_MAX_IOAPICS];

static void write_register(const struct ioapic *ioapic, uint32_t index, uint32_t value)
{
	ioapic->registers[SELECT] = index;
	ioapic->registers[WINDOW] = value;
}

static uint32_t read_register(const struct ioapic *ioapic, uint32_t index)
{
	ioapic->registers[SELECT] = index;
	return ioapic->registers[WINDOW];
}

/* Such a pin is the firmware's, which may need it to keep the machine cool. */
static bool raises_smi(const struct ioapic *ioapic, uint32_t pin)
{
	return (read_register(ioapic, REDIRECTION + 2 * pin) & DELIVERY_MODE) == DELIVERY_SMI;
}

/* A masked 8259 can still raise a spurious interrupt, which must not look like an exception. */
static void silence_pic(uint16_t port, uint8_t vector, uint8_t wiring)
{
	const uint8_t words[] = {vector, wiring, 0x01 /* 8086 mode */, 0xff /* all masked */};

	out8(port, 0x11); /* initialise, with four words */
	for (size_t i = 0; i < sizeof(words); i++)
		out8((uint16_t)(port + 1), words[i]);
}

void ioapic_start(void)
{
	const struct acpi_machine *machine = acpi_machine();

	silence_pic(PIC_PRIMARY, VECTOR_EXCEPTIONS, 4);
	silence_pic(PIC_SECONDARY, VECTOR_EXCEPTIONS + 8, 2);
	for (uint32_t i = 0; i < machine->ioapic_count; i++) {
		struct ioapic *ioapic = &ioapics[i];

		ioapic->registers = paging_map_device(machine->ioapics[i].address, PAGE_SIZE);
		ioapic->first_input = machine->ioapics[i].first_input;
		ioapic->input_count = (read_register(ioapic, VERSION) >> 16 & 0xff) + 1;
		for (uint32_t pin = 0; pin < ioapic->input_count; pin++)
			if (!raises_smi(ioapic, pin))
				write_register(ioapic, REDIRECTION + 2 * pin, APIC_MASKED);
	}
}

uint32_t ioapic_isa_input(uint8_t irq)
{
	return acpi_machine()->isa[irq].input;
}

static uint32_t polarity(uint32_t input)
{
	for (uint8_t irq = 0; irq < ISA_IRQS; irq++)
		if (ioapic_isa_input(irq) == input && acpi_machine()->isa[irq].active_low)
			return ACTIVE_LOW;
	return 0;
}

bool ioapic_route(uint32_t input, uint32_t destination, uint32_t message)
{
	if (destination >= UINT8_MAX && destination != APIC_EVERY_CPU)
		return false;
	for (const struct ioapic *ioapic = ioapics; ioapic < ioapics + COUNT_OF(ioapics);
	     ioapic++) {
		uint32_t pin = input - ioapic->first_input;

		if (pin >= ioapic->input_count || raises_smi(ioapic, pin))
			continue;
		write_register(ioapic, REDIRECTION + 2 * pin + 1, destination << 24);
		write_register(ioapic, REDIRECTION + 2 * pin, message | polarity(input));
		return true;
	}
	return false;
}
