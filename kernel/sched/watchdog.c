#include "kernel/sched/watchdog.h"
#include "arch/x86/apic.h"
#include "arch/x86/tsc.h"
#include "drivers/timer/rtc.h"

#define SHORTEST_ALARM 2 /* seconds */

/* Written between runs, and by a panic. */
static const struct cpu *_Atomic watched_cpu; /* NULL while stopped */
static struct task *watched_task;
static uint64_t expiry;
static bool has_alarm;

static void set_alarm(void)
{
	uint64_t now = rdtsc(), seconds = (max_u64(expiry, now) - now) / tsc_hz();

	rtc_alarm_set((unsigned)min_u64(seconds + SHORTEST_ALARM, RTC_LONGEST_ALARM));
}

/* A timer that samples takes the RTC's interrupt line, but then its own NMIs do as well. */
void watchdog_start(struct task *task, const struct cpu *cpu, uint64_t deadline)
{
	if (deadline == ALARM_NEVER)
		return;
	watched_task = task;
	expiry = deadline;
	has_alarm = rtc_alarm_open();
	if (has_alarm) {
		set_alarm();
		rtc_alarm_take();
		ioapic_route(ioapic_isa_input(RTC_IRQ), cpu->apic_id, APIC_NMI);
	}
	watched_cpu = cpu;
}

void watchdog_stop(void)
{
	if (!atomic_exchange(&watched_cpu, NULL) || !has_alarm)
		return;
	ioapic_route(ioapic_isa_input(RTC_IRQ), 0, APIC_MASKED);
	rtc_alarm_close();
}

bool watchdog_has_expired(void)
{
	return watched_cpu && rdtsc() >= expiry;
}

/* The alarm is always set again, because this NMI may be too early, or may miss the program. */
bool watchdog_claim(const struct cpu *cpu, bool is_claimed)
{
	if (cpu != watched_cpu)
		return false;

	bool has_expired = watchdog_has_expired();
	bool has_rung = has_alarm && (has_expired || !is_claimed) && rtc_alarm_take();

	if (has_rung)
		set_alarm();
	if (has_expired)
		watched_task->pending_work |= PENDING_PROGRAM;
	return has_rung || has_expired;
}
