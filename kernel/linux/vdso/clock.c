/* The vDSO, which runs in the program and reads the clocks without a system call. */
#include <asm/unistd.h>
#include <linux/time.h>

#include "arch/x86/tsc.h"
#include "kernel/linux/vdso/data.h"

#define WALL_CLOCKS (BIT(CLOCK_REALTIME) | BIT(CLOCK_REALTIME_COARSE) | BIT(CLOCK_TAI))
#define STEADY_CLOCKS                                                                    \
	(BIT(CLOCK_MONOTONIC) | BIT(CLOCK_MONOTONIC_RAW) | BIT(CLOCK_MONOTONIC_COARSE) | \
	 BIT(CLOCK_BOOTTIME))

extern const struct vdso_data vdso_data __attribute__((visibility("hidden")));

long __vdso_clock_gettime(int clock, struct timespec *time);
long __vdso_gettimeofday(struct timeval *time, struct timezone *zone);
long __vdso_time(long *seconds);

ALWAYS_INLINE struct timespec now(bool wall)
{
	/* Without the fence, the TSC may be read before the work that is being timed has ended. */
	__asm__ volatile("lfence" : : : "memory");
	unsigned __int128 ticks = rdtsc() - vdso_data.start_tsc;
	uint64_t ns = (uint64_t)(ticks * vdso_data.multiplier >> TSC_SHIFT);

	return (struct timespec){
		.tv_sec = (long)(ns / NS_PER_SECOND) + (wall ? vdso_data.wall_seconds : 0),
		.tv_nsec = (long)(ns % NS_PER_SECOND),
	};
}

long __vdso_clock_gettime(int clock, struct timespec *time)
{
	long result = __NR_clock_gettime;

	if (likely((unsigned)clock < MAX_CLOCKS && BIT(clock) & (WALL_CLOCKS | STEADY_CLOCKS))) {
		*time = now(BIT(clock) & WALL_CLOCKS);
		return 0;
	}
	__asm__ volatile("syscall" : "+a"(result) : "D"(clock), "S"(time) : "rcx", "r11", "memory");
	return result;
}

long __vdso_gettimeofday(struct timeval *time, struct timezone *zone)
{
	struct timespec exact = now(true);

	if (time)
		*time = (struct timeval){exact.tv_sec, exact.tv_nsec / 1000};
	if (zone)
		*zone = (struct timezone){0};
	return 0;
}

long __vdso_time(long *seconds)
{
	long result = now(true).tv_sec;

	if (seconds)
		*seconds = result;
	return result;
}
