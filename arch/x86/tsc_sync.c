/* The two CPUs take turns to read their TSCs, through one cache line. */
#include "arch/x86/tsc_sync.h"
#include "arch/x86/msr.h"
#include "arch/x86/tsc.h"

#define IA32_TSC               0x10
#define IA32_TSC_ADJUST        0x3b
#define CPUID_7_EBX_TSC_ADJUST BIT(1)
#define CORRECTIONS            4
#define ROUNDS                 64
#define STEADY_ROUNDS          8 /* so many in a row that narrow nothing end the measurement */
#define MEASURING_NS           1000000 /* virtual CPUs on a busy host answer slowly */

enum request {
	REQUEST_NONE,
	REQUEST_READ,
	REQUEST_ADD,
	REQUEST_END
};

/* The leader sets `request`, and the follower clears it. `value` belongs to whoever acts next. */
static struct {
	_Atomic enum request request;
	uint64_t value;
} mailbox __attribute__((aligned(64)));

/* MFENCE orders RDTSC on AMD, and LFENCE does on Intel. */
static uint64_t rdtsc_ordered(void)
{
	__asm__ volatile("mfence; lfence" : : : "memory");
	return rdtsc();
}

static uint64_t ask(enum request request, uint64_t value)
{
	mailbox.value = value;
	mailbox.request = request;
	while (mailbox.request != REQUEST_NONE)
		spin_pause();
	return mailbox.value;
}

static struct tsc_skew measure(void)
{
	struct tsc_skew skew = TSC_SKEW_UNKNOWN;
	uint64_t deadline = tsc_deadline(MEASURING_NS);
	unsigned rounds = 0, steady = 0;

	do {
		struct tsc_skew known = skew;
		uint64_t before = rdtsc_ordered(), theirs = ask(REQUEST_READ, 0);

		tsc_skew_narrow(&skew, before, theirs, rdtsc_ordered());
		steady = skew.low == known.low && skew.high == known.high ? steady + 1 : 0;
	} while (++rounds < ROUNDS && steady < STEADY_ROUNDS && rdtsc() < deadline);
	return skew;
}

bool tsc_sync_lead(void)
{
	ask(REQUEST_READ, 0); /* waits for the follower to wake */
	struct tsc_skew skew = measure();

	for (unsigned i = 0; i < CORRECTIONS && !tsc_skew_is_hidden(skew); i++) {
		ask(REQUEST_ADD, tsc_skew_correction(skew));
		skew = measure();
	}
	ask(REQUEST_END, 0);
	return tsc_skew_is_hidden(skew);
}

/* A write to the TSC itself loses the ticks that pass between reading and writing. */
void tsc_add(uint64_t ticks)
{
	uint64_t adjustment;

	if (cpuid_or_zero(7, 0).ebx & CPUID_7_EBX_TSC_ADJUST &&
	    rdmsr_checked(IA32_TSC_ADJUST, &adjustment))
		wrmsr_checked(IA32_TSC_ADJUST, adjustment + ticks);
	else
		wrmsr_checked(IA32_TSC, rdtsc() + ticks);
}

void tsc_sync_follow(void *unused)
{
	(void)unused;
	for (enum request request = REQUEST_NONE; request != REQUEST_END;) {
		while ((request = mailbox.request) == REQUEST_NONE)
			spin_pause();
		if (request == REQUEST_ADD)
			tsc_add(mailbox.value);
		mailbox.value = rdtsc_ordered();
		mailbox.request = REQUEST_NONE;
	}
}
