/* Finds ACPI's tables, and reads the CPUs, interrupt wiring, timers and power-off from them. */
#include <string.h>

#include "arch/x86/acpi.h"
#include "arch/x86/instructions.h"
#include "arch/x86/paging.h"

#define EBDA_POINTER     0x40e
#define BIOS_AREA        0xe0000
#define MAX_TABLE_SIZE   (16 * MIB)
#define MAX_ADDRESS      (DEVICE_MAP - DIRECT_MAP)
#define CPU_ENABLED      0x1U
#define POLARITY_MASK    0x3U
#define POLARITY_LOW     0x3U
#define SLEEP_ENABLE     0x2000U
#define SLEEP_TYPE_SHIFT 10
#define AML_PACKAGE      0x12
#define AML_BYTE         0x0a

/* Offsets of fields, from the ACPI specification. */
enum {
	RSDP_REVISION = 15,
	RSDP_RSDT = 16,
	RSDP_OLD_SIZE = 20,
	RSDP_XSDT = 24
};
enum {
	MADT_ENTRIES = 44,
	HPET_BASE = 40
};
enum madt_entry {
	MADT_APIC = 0,
	MADT_IOAPIC = 1,
	MADT_OVERRIDE = 2,
	MADT_X2APIC = 9
};

/* Written at boot. */
static struct acpi_machine machine;
static const struct acpi_header *root;
static size_t root_entry_size;

static uint64_t field(const void *bytes, size_t offset, size_t size)
{
	uint64_t value = 0;

	memcpy(&value, (const char *)bytes + offset, size);
	return value;
}

uint64_t acpi_field(const struct acpi_header *table, size_t offset, size_t size)
{
	return table && offset + size <= table->length ? field(table, offset, size) : 0;
}

static const struct acpi_header *table_at(uint64_t address)
{
	const struct acpi_header *table = to_virtual(address);

	if (!address || address >= MAX_ADDRESS)
		return NULL;
	paging_map_memory(address, address + sizeof(*table));
	if (table->length < sizeof(*table) || table->length > MAX_TABLE_SIZE)
		return NULL;
	paging_map_memory(address, address + table->length);
	return table;
}

static const uint8_t *search_root_pointer(uint64_t start, uint64_t end)
{
	for (uint64_t at = start; at < end; at += 16) {
		const uint8_t *bytes = to_virtual(at);
		uint8_t sum = 0;

		if (field(bytes, 0, 8) != field("RSD PTR ", 0, 8))
			continue;
		for (size_t i = 0; i < RSDP_OLD_SIZE; i++)
			sum = (uint8_t)(sum + bytes[i]);
		if (!sum)
			return bytes;
	}
	return NULL;
}

static void find_root(const uint8_t *pointer)
{
	uint64_t ebda = field(to_virtual(EBDA_POINTER), 0, 2) * 16;

	if (!pointer)
		pointer = search_root_pointer(ebda, ebda + KIB);
	if (!pointer)
		pointer = search_root_pointer(BIOS_AREA, MIB);
	if (!pointer)
		return;
	root_entry_size = pointer[RSDP_REVISION] >= 2 && field(pointer, RSDP_XSDT, 8) ? 8 : 4;
	root = table_at(
		field(pointer, root_entry_size == 8 ? RSDP_XSDT : RSDP_RSDT, root_entry_size));
}

const struct acpi_header *acpi_table(const char *signature)
{
	for (size_t at = sizeof(*root); root && at < root->length; at += root_entry_size) {
		const struct acpi_header *table = table_at(acpi_field(root, at, root_entry_size));

		if (table && memcmp(table->signature, signature, sizeof(table->signature)) == 0)
			return table;
	}
	return NULL;
}

/* Firmware may list one CPU twice, as an xAPIC and as an x2APIC. */
static void add_cpu(uint64_t id, uint64_t flags)
{
	for (uint32_t i = 0; i < machine.cpu_count; i++)
		if (machine.apic_ids[i] == id)
			return;
	if (flags & CPU_ENABLED && machine.cpu_count < ACPI_MAX_CPUS)
		machine.apic_ids[machine.cpu_count++] = (uint32_t)id;
	else if (flags & CPU_ENABLED)
		machine.cpus_left_out++;
}

static void read_madt_entry(const uint8_t *entry)
{
	if (entry[0] == MADT_APIC && entry[3] != UINT8_MAX) {
		add_cpu(entry[3], field(entry, 4, 4));
	} else if (entry[0] == MADT_X2APIC) {
		add_cpu(field(entry, 4, 4), field(entry, 8, 4));
	} else if (entry[0] == MADT_IOAPIC && machine.ioapic_count < ACPI_MAX_IOAPICS) {
		machine.ioapics[machine.ioapic_count].address = (uint32_t)field(entry, 4, 4);
		machine.ioapics[machine.ioapic_count++].first_input = (uint32_t)field(entry, 8, 4);
	} else if (entry[0] == MADT_OVERRIDE && entry[3] < ISA_IRQS) {
		machine.isa[entry[3]].input = (uint32_t)field(entry, 4, 4);
		machine.isa[entry[3]].active_low = (entry[8] & POLARITY_MASK) == POLARITY_LOW;
	}
}

static void read_madt(const struct acpi_header *madt)
{
	for (uint32_t irq = 0; irq < ISA_IRQS; irq++)
		machine.isa[irq].input = irq;
	for (size_t at = MADT_ENTRIES, size;
	     (size = acpi_field(madt, at + 1, 1)) && at + size <= madt->length; at += size)
		read_madt_entry((const uint8_t *)madt + at);
}

/* The address in a generic address structure, or 0 unless it is in `space` and below `limit`. */
static uint64_t address_field(const struct acpi_header *table, size_t offset, enum acpi_space space,
			      uint64_t limit)
{
	uint64_t address = acpi_field(table, offset + offsetof(struct acpi_address, address), 8);

	return acpi_field(table, offset, 1) == space && address < limit ? address : 0;
}

/* Some firmware puts the address in the upper half of the field; MAX_ADDRESS rejects that. */
uint64_t acpi_hpet_address(const struct acpi_header *hpet)
{
	return address_field(hpet, HPET_BASE, ACPI_MEMORY, MAX_ADDRESS);
}

uint16_t acpi_pm_timer_port(const struct acpi_header *fadt)
{
	return (uint16_t)(address_field(fadt, FADT_X_PM_TIMER, ACPI_PORT, BIT(16))
				  ?: acpi_field(fadt, FADT_PM_TIMER, 4));
}

void acpi_start(const void *root_pointer)
{
	find_root(root_pointer);
	read_madt(acpi_table("APIC"));
	machine.hpet_address = acpi_hpet_address(acpi_table("HPET"));
	machine.pm_timer_port = acpi_pm_timer_port(acpi_table("FACP"));
}

const struct acpi_machine *acpi_machine(void)
{
	return &machine;
}

/* The sleep types are the first two numbers of the DSDT's _S5_ package. */
static const uint8_t *find_sleep_types(const struct acpi_header *dsdt)
{
	const uint8_t *code = (const uint8_t *)dsdt;

	for (size_t at = sizeof(*dsdt); dsdt && at + 16 <= dsdt->length; at++)
		if (memcmp(code + at, "_S5_", 4) == 0 && code[at + 4] == AML_PACKAGE)
			return code + at + 7 + (code[at + 5] >> 6);
	return NULL;
}

void acpi_power_off(void)
{
	const struct acpi_header *fadt = acpi_table("FACP");
	uint64_t dsdt = acpi_field(fadt, FADT_X_DSDT, 8);
	const uint8_t *type =
		find_sleep_types(table_at(dsdt ? dsdt : acpi_field(fadt, FADT_DSDT, 4)));

	for (size_t control = FADT_PM1A_CONTROL; type && control <= FADT_PM1B_CONTROL;
	     control += 4) {
		uint16_t port = (uint16_t)acpi_field(fadt, control, 4);

		type += *type == AML_BYTE;
		if (port)
			out16(port, (uint16_t)((*type & 7U) << SLEEP_TYPE_SHIFT | SLEEP_ENABLE));
		type++;
	}
}
