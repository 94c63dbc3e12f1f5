/* Finds the TSC's frequency, and converts between ticks and nanoseconds. */
#include "arch/x86/tsc.h"
#include "arch/x86/acpi.h"
#include "arch/x86/hpet.h"

#define CPUID_TSC_RATIO      0x15
#define CPUID_FREQUENCIES    0x16
#define CPUID_HYPERVISOR     0x40000000
#define CPUID_HYPERVISOR_KHZ 0x40000010
#define GUESSED_HZ           (3 * NS_PER_SECOND)

#define PM_TIMER_HZ    3579545
#define PM_TIMER_MASK  0xffffffU
#define PM_TIMER_TRIES 10
#define PIT_HZ         1193182
#define PIT_CHANNEL2   0x42
#define PIT_COMMAND    0x43
#define PIT_GATE       0x61

#define CALIBRATIONS_PER_SECOND 100
#define PATIENCE_TICKS          BIT(29) /* far more than a calibration takes at any real rate */

/* A counter of known rate that counts up, in the bits of `mask`. */
struct reference {
	uint32_t (*read)(void);
	uint32_t mask;
	uint64_t hz;
};

/* Written at boot; the guess bounds the waits that come before that. */
static uint64_t hz = GUESSED_HZ, to_ns = BIT(TSC_SHIFT) / 3, from_ns = BIT(TSC_SHIFT) * 3;
static volatile uint32_t *hpet;

/* PIIX4 and ICH4 do not latch the count, so a reading must lie between its neighbours. */
static uint32_t read_pm_timer(void)
{
	uint16_t port = acpi_machine()->pm_timer_port;

	for (unsigned tries = 1;; tries++) {
		uint32_t before = in32(port), count = in32(port), after = in32(port);

		if (((count - before) & PM_TIMER_MASK) <= ((after - before) & PM_TIMER_MASK) ||
		    tries == PM_TIMER_TRIES)
			return count;
	}
}

static uint32_t read_hpet(void)
{
	return hpet[HPET_MAIN_COUNTER];
}

static uint32_t read_pit(void)
{
	out8(PIT_COMMAND, 0x80); /* latch channel 2 */
	uint32_t low = in8(PIT_CHANNEL2);

	return ~(low | (uint32_t)in8(PIT_CHANNEL2) << 8);
}

/* Reads the reference and the TSC a few times, and keeps the pair that was delayed least. */
static uint32_t read_both(const struct reference *reference, uint64_t *tsc)
{
	uint64_t shortest = UINT64_MAX;
	uint32_t best = 0;

	for (unsigned i = 0; i < 5; i++) {
		uint64_t before = rdtsc();
		uint32_t count = reference->read();
		uint64_t taken = rdtsc() - before;

		if (taken < shortest) {
			shortest = taken;
			best = count;
			*tsc = before + taken / 2;
		}
	}
	return best;
}

/* Returns 0 if the reference stands still, from the start or later, or is far too slow. */
static uint64_t measure(struct reference reference)
{
	uint64_t start = 0, end = 0, counted = 0;
	uint32_t last = read_both(&reference, &start);

	end = start;
	while (counted <= reference.hz / CALIBRATIONS_PER_SECOND) {
		if (end - start > PATIENCE_TICKS)
			return 0;

		uint32_t now = read_both(&reference, &end);

		counted += (now - last) & reference.mask;
		last = now;
	}
	return (end - start) * reference.hz / counted;
}

static uint64_t measure_by_pm_timer(void)
{
	return acpi_machine()->pm_timer_port
		       ? measure((struct reference){read_pm_timer, PM_TIMER_MASK, PM_TIMER_HZ})
		       : 0;
}

static uint64_t measure_by_hpet(void)
{
	hpet = hpet_start(acpi_machine()->hpet_address);
	return hpet ? measure((struct reference){read_hpet, UINT32_MAX, hpet_hz(hpet)}) : 0;
}

static uint64_t measure_by_pit(void)
{
	out8(PIT_GATE, (in8(PIT_GATE) & 0x0c) | 1); /* gate on, speaker off */
	out8(PIT_COMMAND, 0xb4); /* channel 2 counts down from 65536, over and over */
	out8(PIT_CHANNEL2, 0);
	out8(PIT_CHANNEL2, 0);
	return measure((struct reference){read_pit, UINT16_MAX, PIT_HZ});
}

static uint64_t exact_from_cpuid(void)
{
	if (under_hypervisor())
		return cpuid(CPUID_HYPERVISOR, 0).eax >= CPUID_HYPERVISOR_KHZ
			       ? cpuid(CPUID_HYPERVISOR_KHZ, 0).eax * UINT64_C(1000)
			       : 0;
	if (cpuid(0, 0).eax < CPUID_TSC_RATIO)
		return 0;
	struct cpuid ratio = cpuid(CPUID_TSC_RATIO, 0);

	return ratio.eax ? (uint64_t)ratio.ecx * ratio.ebx / ratio.eax : 0;
}

static uint64_t nominal_from_cpuid(void)
{
	return cpuid(0, 0).eax >= CPUID_FREQUENCIES
		       ? (cpuid(CPUID_FREQUENCIES, 0).eax & UINT16_MAX) * UINT64_C(1000000)
		       : 0;
}

/* A measurement comes first: it is right on an overclocked machine, and in an emulator. */
bool tsc_start(uint64_t known_hz)
{
	static uint64_t (*const sources[])(void) = {measure_by_pm_timer, exact_from_cpuid,
						    measure_by_hpet, measure_by_pit,
						    nominal_from_cpuid};

	for (size_t i = 0; known_hz < MIB && i < COUNT_OF(sources); i++)
		known_hz = sources[i]();
	if (known_hz < MIB)
		return false;
	hz = known_hz;
	to_ns = (NS_PER_SECOND << TSC_SHIFT) / hz;
	from_ns = (hz / 1000 << TSC_SHIFT) / (NS_PER_SECOND / 1000);
	return true;
}

uint64_t tsc_hz(void)
{
	return hz;
}

uint64_t tsc_multiplier(void)
{
	return to_ns;
}

/* The result saturates at 2^62, so that it cannot wrap even when it is added to the TSC. */
static uint64_t scale(uint64_t value, uint64_t multiplier)
{
	unsigned __int128 product = (unsigned __int128)value * multiplier >> TSC_SHIFT;

	return product < BIT(62) ? (uint64_t)product : BIT(62);
}

uint64_t tsc_to_ns(uint64_t ticks)
{
	return scale(ticks, to_ns);
}

uint64_t tsc_from_ns(uint64_t ns)
{
	return scale(ns, from_ns);
}

void tsc_delay(uint64_t ns)
{
	for (uint64_t deadline = tsc_deadline(ns); rdtsc() < deadline;)
		continue;
}
