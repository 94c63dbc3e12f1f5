/* Saves and restores the chipset's devices. The loader looks after the processor itself. */
#include "boot/firmware.h"
#include "arch/x86/acpi.h"
#include "arch/x86/hpet.h"
#include "arch/x86/instructions.h"
#include "arch/x86/paging.h"
#include "arch/x86/tsc.h"

#define IOAPIC_SELECT      0
#define IOAPIC_WINDOW      4
#define IOAPIC_VERSION     0x01
#define IOAPIC_REDIRECTION 0x10
#define IOAPIC_MAX_WORDS   240
#define HPET_MAX_TIMERS    32
#define HPET_TIMER_STRIDE  (0x20 / 4)
#define RTC_INDEX          0x70
#define RTC_DATA           0x71
#define RTC_REGISTER_A     0x0a
#define PIC_INITIALISE     0x11
#define PIC_8086_MODE      0x01
#define SETTLING_NS        10000

_Noreturn void boot_jump_low(uint64_t address);

struct loader_call *firmware_loader;

static bool is_saved;
static uint8_t rtc[2]; /* registers A and B */

/* An 8259's vectors cannot be read back. These are the ones that EDK2 gives them. */
static struct pic {
	uint16_t port;
	uint8_t vector, wiring, mask;
} pics[] = {{0x20, 0x68, 4, 0}, {0xa0, 0x70, 2, 0}};

static struct saved_ioapic {
	volatile uint32_t *registers;
	uint32_t word_count, words[IOAPIC_MAX_WORDS];
} ioapics[ACPI_MAX_IOAPICS];

static struct {
	volatile uint32_t *registers;
	uint32_t configuration, timer_count, timers[HPET_MAX_TIMERS];
} hpet;

static volatile uint32_t *ioapic_register(const struct saved_ioapic *ioapic, uint32_t index)
{
	ioapic->registers[IOAPIC_SELECT] = index;
	return &ioapic->registers[IOAPIC_WINDOW];
}

static void save_ioapic(struct saved_ioapic *ioapic, uint64_t address)
{
	ioapic->registers = paging_map_device(address, PAGE_SIZE);

	uint32_t inputs = (*ioapic_register(ioapic, IOAPIC_VERSION) >> 16 & 0xff) + 1;

	ioapic->word_count = (uint32_t)min_u64(2 * inputs, IOAPIC_MAX_WORDS);
	for (uint32_t i = 0; i < ioapic->word_count; i++)
		ioapic->words[i] = *ioapic_register(ioapic, IOAPIC_REDIRECTION + i);
}

/* Going backwards sets each input's destination before the word that unmasks it. */
static void restore_ioapic(const struct saved_ioapic *ioapic)
{
	for (uint32_t i = ioapic->word_count; i--;)
		*ioapic_register(ioapic, IOAPIC_REDIRECTION + i) = ioapic->words[i];
}

static volatile uint32_t *hpet_timer(size_t timer)
{
	return &hpet.registers[HPET_TIMER_CONFIGURATION + timer * HPET_TIMER_STRIDE];
}

static void save_hpet(uint64_t address)
{
	hpet.registers = paging_map_device(address, PAGE_SIZE);
	hpet.configuration = hpet.registers[HPET_CONFIGURATION];
	if (hpet.configuration != UINT32_MAX)
		hpet.timer_count = (hpet.registers[HPET_CAPABILITIES] >> 8 & 0x1f) + 1;
	for (size_t i = 0; i < hpet.timer_count; i++)
		hpet.timers[i] = *hpet_timer(i);
}

/* The comparators are left, because the loader has the firmware start its timer afresh. */
static void restore_hpet(void)
{
	for (size_t i = 0; i < hpet.timer_count; i++)
		*hpet_timer(i) = hpet.timers[i];
	if (hpet.timer_count)
		hpet.registers[HPET_CONFIGURATION] = hpet.configuration;
}

static void restore_pic(const struct pic *pic)
{
	const uint8_t words[] = {pic->vector, pic->wiring, PIC_8086_MODE, pic->mask};

	out8(pic->port, PIC_INITIALISE);
	for (size_t i = 0; i < sizeof(words); i++)
		out8((uint16_t)(pic->port + 1), words[i]);
}

void firmware_save_devices(void)
{
	const struct acpi_machine *machine = acpi_machine();

	if (!firmware_loader)
		return;
	for (size_t i = 0; i < machine->ioapic_count; i++)
		save_ioapic(&ioapics[i], machine->ioapics[i].address);
	if (machine->hpet_address)
		save_hpet(machine->hpet_address);
	for (size_t i = 0; i < COUNT_OF(pics); i++)
		pics[i].mask = in8((uint16_t)(pics[i].port + 1));
	for (size_t i = 0; i < sizeof(rtc); i++) {
		out8(RTC_INDEX, (uint8_t)(RTC_REGISTER_A + i));
		rtc[i] = in8(RTC_DATA);
	}
	is_saved = true;
}

static void restore_devices(void)
{
	for (size_t i = 0; i < COUNT_OF(ioapics); i++)
		restore_ioapic(&ioapics[i]);
	restore_hpet();
	for (size_t i = 0; i < COUNT_OF(pics); i++)
		restore_pic(&pics[i]);
	for (size_t i = 0; i < sizeof(rtc); i++) {
		out8(RTC_INDEX, (uint8_t)(RTC_REGISTER_A + i));
		out8(RTC_DATA, rtc[i]);
	}
}

/* The delay lets an NMI that is already on its way arrive while there is still a handler for it. */
void firmware_return(void)
{
	if (is_saved) {
		restore_devices();
		tsc_delay(SETTLING_NS);
	}
	boot_jump_low(firmware_loader->return_address);
}
