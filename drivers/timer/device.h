/* The devices that can raise one interrupt after a delay. drivers/pmc samples by time with them. */
#pragma once

#include "drivers/timer/hpet.h"

struct timer_device {
	const char *name;
	uint8_t irq;
	const struct hpet *hpet; /* lets a caller inline hpet_arm; NULL for the other devices */

	/* Returns the device's ticks per second, or 0 if absent. It may fire `lead_ns` early. */
	uint64_t (*open)(uint64_t *lead_ns);
	void (*enable)(bool on);

	/*
	 * Makes the device fire in `ticks`, or sooner if it cannot wait so long. Returns false if
	 * that time may have passed before the device was set. Safe in NMI.
	 */
	bool (*arm)(uint64_t ticks);

	/* Returns whether the device may have fired since it was armed. Safe in NMI. */
	bool (*fired)(void);
};

extern const struct timer_device hpet_device, pit_device, rtc_device;

/* All the devices, the most precise first. */
static const struct timer_device *const timer_devices[] = {&hpet_device, &pit_device, &rtc_device};

/*
 * Runs one more instruction if `ticks` is odd. Where a device's tick lasts a whole number of
 * instructions, samples would otherwise fall on only some of a loop's instructions.
 */
static inline void timer_shift_phase(uint64_t ticks)
{
	if (ticks & 1)
		__asm__ volatile("nop");
}
