/*
 * Sampling by time. One device raises NMIs through the I/O APIC: the local APIC's timer cannot.
 * It fires once for each arming, so that periods can vary and leave out the handler's time.
 */
#pragma once

#include "drivers/pmc/backend.h"
#include "drivers/timer/device.h"

#define TIMER_NEVER UINT64_MAX

/* An arming that comes too late is tried again, for twice as long each time. */
#define TIMER_RETRIES 24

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

static inline uint64_t timer_ticks(uint64_t ns)
{
	return ns * timer_source.from_ns >> TIMER_NS_SHIFT;
}

static inline uint64_t timer_device_ticks(uint64_t ticks)
{
	return (uint64_t)((unsigned __int128)ticks * timer_source.to_device >> 32);
}
