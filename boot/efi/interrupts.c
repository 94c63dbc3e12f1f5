/* Stops the firmware's timer and saves the local APIC, and later puts both back as they were. */
#include <efi.h>
#include <efilib.h>

#include "arch/x86/apic.h"
#include "arch/x86/instructions.h"
#include "arch/x86/paging.h"
#include "boot/efi/interrupts.h"

#define BASE_X2APIC     BIT(10)
#define BASE_ENABLE     BIT(11)
#define APIC_IN_SERVICE 0x100
#define APIC_REQUESTED  0x200
#define VECTORS         256
#define GATE_INTERRUPT  UINT64_C(0x8e00)

/* EFI_TIMER_ARCH_PROTOCOL, from volume 2 of the Platform Initialization specification. */
#define TIMER_PROTOCOL_GUID                                            \
	{                                                              \
		0x26baccb3, 0x6f42, 0x11d4,                            \
		{                                                      \
			0xbc, 0xe7, 0x00, 0x80, 0xc7, 0x3c, 0x88, 0x81 \
		}                                                      \
	}

struct timer_protocol {
	void *register_handler;
	EFI_STATUS(EFIAPI *set_period)(struct timer_protocol *self, UINT64 period);
	EFI_STATUS(EFIAPI *get_period)(struct timer_protocol *self, UINT64 *period);
};

/* These are in switch.asm. */
void ignore_interrupt(void);
void take_interrupts(const void *table);

volatile uint32_t *apic_registers;

/* They are restored in this order: the APIC is enabled first, and its timer is started last. */
static const enum apic_register apic_names[] = {
	APIC_SPURIOUS, APIC_TPR,          APIC_LINT0,     APIC_LINT1,
	APIC_LVTPC,    APIC_TIMER_DIVIDE, APIC_LVT_TIMER, APIC_TIMER_INITIAL,
};

static struct {
	struct timer_protocol *timer; /* NULL if the firmware has none */
	UINT64 period;
	EFI_TPL level;
	uint64_t apic_base;
	uint32_t apic[COUNT_OF(apic_names)];
} saved;

static uint64_t find_apic(void)
{
	uint64_t base = rdmsr(MSR_APIC_BASE);

	apic_registers = base & BASE_X2APIC ? NULL : (volatile uint32_t *)(base & PTE_ADDRESS);
	return base;
}

/* Only the firmware knows whether its timer is the PIT, the HPET or the APIC's, and how it is set.
 */
void interrupts_suspend(void)
{
	if (EFI_ERROR(BS->LocateProtocol(&(EFI_GUID)TIMER_PROTOCOL_GUID, NULL,
					 (void **)&saved.timer)) ||
	    EFI_ERROR(saved.timer->get_period(saved.timer, &saved.period)))
		saved.timer = NULL;
	if (saved.timer)
		saved.timer->set_period(saved.timer, 0);
	saved.level = BS->RaiseTPL(TPL_NOTIFY);
	interrupts_off();
	saved.apic_base = find_apic();
	for (size_t i = 0; i < COUNT_OF(apic_names); i++)
		saved.apic[i] = apic_read(apic_names[i]);
}

static bool any_vector_is_in(uint32_t first_register)
{
	for (uint32_t i = 0; i < VECTORS / 32; i++)
		if (apic_read(first_register + 16 * i))
			return true;
	return false;
}

/* The firmware would never acknowledge a vector of the kernel's, and so would block its own timer.
 */
static void discard_pending_interrupts(void)
{
	static uint64_t table[VECTORS][2];
	uint64_t handler = (uint64_t)ignore_interrupt, selector;

	__asm__("mov %%cs, %k0" : "=r"(selector));
	for (size_t i = 0; i < VECTORS; i++) {
		table[i][0] = (handler & 0xffff) | selector << 16 | GATE_INTERRUPT << 32 |
			      (handler >> 16) << 48;
		table[i][1] = handler >> 32;
	}
	for (size_t i = 0; i < 2 * VECTORS; i++) {
		if (any_vector_is_in(APIC_IN_SERVICE))
			apic_write(APIC_EOI, 0);
		else if (any_vector_is_in(APIC_REQUESTED))
			take_interrupts(table);
		else
			break;
	}
}

/* The only way from x2APIC mode to xAPIC mode is through the disabled state. */
void interrupts_resume(void)
{
	uint64_t base = find_apic();

	discard_pending_interrupts();
	if (base & BASE_X2APIC && !(saved.apic_base & BASE_X2APIC))
		wrmsr(MSR_APIC_BASE, base & ~(BASE_X2APIC | BASE_ENABLE));
	wrmsr(MSR_APIC_BASE, saved.apic_base);
	find_apic();
	for (size_t i = 0; i < COUNT_OF(apic_names); i++)
		apic_write(apic_names[i], saved.apic[i]);
	interrupts_on();
	BS->RestoreTPL(saved.level);
	if (saved.timer)
		saved.timer->set_period(saved.timer, saved.period);
}
