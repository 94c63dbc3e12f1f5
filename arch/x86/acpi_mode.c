/* The handshake is that of the ACPI specification's Fixed ACPI Description Table. */
#include <stdatomic.h>

#include "arch/x86/acpi.h"
#include "arch/x86/acpi_mode.h"
#include "arch/x86/instructions.h"
#include "arch/x86/tsc.h"

#define SCI_EN      BIT(0)
#define PATIENCE_NS (3 * NS_PER_SECOND)

static _Atomic bool has_asked;

/* A machine without these registers is always in ACPI mode. */
static bool is_in_acpi_mode(const struct acpi_header *fadt)
{
	uint16_t control = (uint16_t)acpi_field(fadt, FADT_PM1A_CONTROL, 4);

	return !control || !acpi_field(fadt, FADT_SMI_COMMAND, 4) || in16(control) & SCI_EN;
}

static bool ask_firmware(const struct acpi_header *fadt, bool wants_acpi)
{
	uint8_t command =
		(uint8_t)acpi_field(fadt, wants_acpi ? FADT_ACPI_ENABLE : FADT_ACPI_DISABLE, 1);

	if (!command)
		return false;
	out8((uint16_t)acpi_field(fadt, FADT_SMI_COMMAND, 4), command);
	for (uint64_t deadline = tsc_deadline(PATIENCE_NS); is_in_acpi_mode(fadt) != wants_acpi;
	     spin_pause())
		if (rdtsc() >= deadline)
			return false;
	return true;
}

bool acpi_mode_enter(void)
{
	const struct acpi_header *fadt = acpi_table("FACP");

	if (!fadt || is_in_acpi_mode(fadt))
		return fadt;
	has_asked = true;
	return ask_firmware(fadt, true);
}

void acpi_mode_leave(void)
{
	if (atomic_exchange(&has_asked, false))
		ask_firmware(acpi_table("FACP"), false);
}
