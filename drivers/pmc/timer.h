/*
 * Sampling by time. One device raises NMIs through the I/O APIC: the local APIC's timer cannot.
 * It fires once for each arming, so that periods can vary and leave out the handler's time.
 */
#pragma once

#include "drivers/pmc/backend.h"
#include "drivers/pmc/hpet.h"

#define TIMER_NEVER UINT64_MAX

struct timer_device {
	const char *name;
	uint8_t irq;
	const struct hpet *hpet; /* NULL for the other devices */

	/* Returns its ticks per second, or 0 if it is absent. `lead_ns` is how early it may fire.
	 */
	uint64_t (*open)(uint64_t *lead_ns);
	void (*enable)(bool on);

	/* NMI. Fires in `ticks`, or sooner if it cannot wait so long. False if it was too late. */
	bool (*arm)(uint64_t ticks);

	/* NMI. Whether it may have raised one since it was armed. */
	bool (*fired)(void);
};

extern const struct timer_device hpet_device, pit_device, rtc_device;

/* The device in use, with its times in TSC ticks. Written only at boot. */
struct timer_source {
	struct timer_device device;
	struct hpet hpet;   /* zero for the other devices */
	uint64_t to_device; /* its ticks in one of the TSC, times 2^32 */
	uint64_t from_ns;   /* TSC ticks in a nanosecond, times 2^TIMER_NS_SHIFT */
	uint64_t lead;      /* a shot that comes this much too early is on time */
	uint64_t min_period_ns;
};

#define TIMER_NS_SHIFT 24

extern struct timer_source timer_source;

/* Boot only: makes `device` the source, if it is there. */
bool timer_open(const struct timer_device *device);

/* What both back ends do to add their slot. It adds to the `min_period` that is in `info`. */
enum pmc_result timer_add(struct pmc *pmc, struct pmc_slot *slot, const struct event *event,
			  struct pmc_slot_info *info, const char **why);

/* Sends the device's NMIs to this CPU, or nowhere. */
void timer_connect(struct pmc *pmc);
void timer_disconnect(struct pmc *pmc);

/* Within a sixteenth of `period`, for when nobody else chooses the next one. Safe in NMI. */
uint64_t timer_vary(struct pmc_timer *timer, uint64_t period);

/* Arms the device, with ever more ticks until it is in time. */
void timer_insist(struct pmc *pmc, uint64_t device_ticks);

static inline uint64_t timer_ticks(uint64_t ns)
{
	return ns * timer_source.from_ns >> TIMER_NS_SHIFT;
}

/* Makes the device fire in `ticks` of the TSC. */
static inline void timer_aim(struct pmc *pmc, uint64_t ticks)
{
	uint64_t device_ticks = (uint64_t)((unsigned __int128)ticks * timer_source.to_device >> 32);

	if (!timer_source.hpet.registers ||
	    unlikely(!hpet_arm(&timer_source.hpet, (uint32_t)device_ticks)))
		timer_insist(pmc, device_ticks);

	/* Where a tick is a whole number of instructions, samples would keep to a part of a loop.
	 */
	if (ticks & 1)
		__asm__ volatile("nop");
}
