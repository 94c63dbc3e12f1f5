/* What the firmware's ACPI tables say of the machine. */
#pragma once

#include "common/base.h"

#define ACPI_MAX_CPUS    256
#define ACPI_MAX_IOAPICS 32
#define ISA_IRQS         16

struct acpi_header {
	char signature[4];
	uint32_t length;
	uint8_t revision, checksum;
	char vendor[26];
} __attribute__((packed));

/* Offsets of fields in the table "FACP". */
enum fadt_field {
	FADT_DSDT = 40,
	FADT_SMI_COMMAND = 48,
	FADT_ACPI_ENABLE = 52,
	FADT_ACPI_DISABLE = 53,
	FADT_PM1A_CONTROL = 64,
	FADT_PM1B_CONTROL = 68,
	FADT_PM_TIMER = 76,
	FADT_X_DSDT = 140,
	FADT_X_PM_TIMER = 208
};

enum acpi_space {
	ACPI_MEMORY,
	ACPI_PORT
};

struct acpi_address {
	uint8_t space; /* enum acpi_space */
	uint8_t bit_width, bit_offset, access_size;
	uint64_t address;
} __attribute__((packed));

/* A part that the machine lacks is 0. */
struct acpi_machine {
	uint32_t cpu_count, apic_ids[ACPI_MAX_CPUS];
	uint32_t cpus_left_out; /* listed after the first ACPI_MAX_CPUS */
	uint32_t ioapic_count;
	struct {
		uint32_t address, first_input;
	} ioapics[ACPI_MAX_IOAPICS];
	struct {
		uint32_t input;
		bool active_low;
	} isa[ISA_IRQS];
	uint64_t hpet_address;
	uint16_t pm_timer_port;
};

/* Boot only. `root_pointer` is the loader's copy of the RSDP, or NULL to search the BIOS area. */
void acpi_start(const void *root_pointer);

const struct acpi_machine *acpi_machine(void);

/* The table with a four-letter signature, or NULL. */
const struct acpi_header *acpi_table(const char *signature);

/* Returns 0 if the table is absent, or is an older, shorter one that lacks the field. */
uint64_t acpi_field(const struct acpi_header *table, size_t offset, size_t size);

/*
 * These read an address from the HPET table or the FADT, which may be NULL. They return 0 for none.
 */
uint64_t acpi_hpet_address(const struct acpi_header *hpet);
uint16_t acpi_pm_timer_port(const struct acpi_header *fadt);

/* Switches the machine off. Returns only if the firmware offers no way to do so. */
void acpi_power_off(void);
