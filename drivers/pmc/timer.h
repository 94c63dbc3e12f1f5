/*
 * Sampling by time. A device of drivers/timer raises NMIs through the I/O APIC, because the local
 * APIC's timer cannot raise them. The device fires once each time that it is armed, so that periods
 * can vary and can leave out the handler's own time.
 */
#pragma once

#include "drivers/pmc/backend.h"
#include "drivers/timer/device.h"

#define TIMER_NEVER UINT64_MAX

/* If a delay is over before the device is armed, twice the delay is tried, up to this often. */
#define TIMER_RETRIES 24

/* The device in use, with its times in TSC ticks. Written only at boot. */
struct timer_source {
	struct timer_device device;
	struct hpet hpet;   /* zero for the other devices */
	uint64_t to_device; /* device ticks per TSC tick, times 2^32 */
	uint64_t from_ns;   /* TSC ticks in a nanosecond, times 2^TIMER_NS_SHIFT */
	uint64_t lead;      /* an NMI this much too early still counts as on time */
	uint64_t min_period_ns;
};

#define TIMER_NS_SHIFT 24

extern struct timer_source timer_source;

/* Makes `device` the timer source, or returns false if it is absent. Call it only at boot. */
bool timer_open(const struct timer_device *device);

/* The shared part of both back ends' `add`. It adds the device's minimum to info->min_period. */
enum pmc_result timer_add(struct pmc *pmc, struct pmc_slot *slot, const struct event *event,
			  struct pmc_slot_info *info, const char **why);

/* Sends the device's NMIs to this CPU, or nowhere. */
void timer_connect(struct pmc *pmc);
void timer_disconnect(struct pmc *pmc);

/* Returns a random period within a sixteenth of `period`. Safe in NMI. */
uint64_t timer_vary(struct pmc_timer *timer, uint64_t period);

static inline uint64_t timer_ticks(uint64_t ns)
{
	return ns * timer_source.from_ns >> TIMER_NS_SHIFT;
}

static inline uint64_t timer_device_ticks(uint64_t ticks)
{
	return (uint64_t)((unsigned __int128)ticks * timer_source.to_device >> 32);
}
