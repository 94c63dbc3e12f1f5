/*
 * bareprof.h: marks for a measured program, in C or C++, in ring 3 or with --ring0.
 *
 * Each mark is one system call that Linux does not have. So the same binary runs unchanged on
 * Linux, where the marks do nothing. They need no library and leave errno alone.
 */
#ifndef BAREPROF_H
#define BAREPROF_H

#define BAREPROF_MAX_NAME 63 /* bytes in the name of a region or event */

/* These numbers are in programs' binaries, and never change. */
enum bareprof_number {
	BAREPROF_BEGIN = 0x0ba7e000,
	BAREPROF_END,
	BAREPROF_PAUSE,
	BAREPROF_RESUME,
	BAREPROF_DATA,
	BAREPROF_EVENT,
	BAREPROF_CALLS_END
};

static __inline__ __attribute__((always_inline)) void bareprof_call(long number,
								    unsigned long argument)
{
	__asm__ __volatile__("syscall" : "+a"(number) : "D"(argument) : "rcx", "r11", "memory");
}

#define BAREPROF_MARK static __inline__ __attribute__((always_inline)) void

/*
 * The calling thread enters a named region. Regions nest, up to 16 deep. `bareprof stat` adds up
 * each region over all threads, and `bareprof report` can keep to the samples in one.
 */
BAREPROF_MARK bareprof_begin(const char *name)
{
	bareprof_call(BAREPROF_BEGIN, (unsigned long)name);
}

/* It leaves the innermost region, having done `iterations` rounds of the work there. */
BAREPROF_MARK bareprof_end(unsigned long iterations)
{
	bareprof_call(BAREPROF_END, iterations);
}

/* Nothing is counted or sampled, in any thread or process, between these two. They do not nest. */
BAREPROF_MARK bareprof_pause(void)
{
	bareprof_call(BAREPROF_PAUSE, 0);
}

BAREPROF_MARK bareprof_resume(void)
{
	bareprof_call(BAREPROF_RESUME, 0);
}

/* Puts a value in the log, as a USERDATA record among the samples. */
BAREPROF_MARK bareprof_data(unsigned int value)
{
	bareprof_call(BAREPROF_DATA, value);
}

/* Fires the program's own event, which `-e user.NAME` counts or samples. */
BAREPROF_MARK bareprof_event(const char *name)
{
	bareprof_call(BAREPROF_EVENT, (unsigned long)name);
}

/* Writes to standard output, for a program that has no C library. This one works on Linux too. */
BAREPROF_MARK bareprof_write(const void *bytes, unsigned long size)
{
	long number = 1;

	__asm__ __volatile__("syscall"
			     : "+a"(number)
			     : "D"(1L), "S"(bytes), "d"(size)
			     : "rcx", "r11", "memory");
}

/* Ends such a program, on Linux too. */
BAREPROF_MARK bareprof_exit(int status)
{
	bareprof_call(231, (unsigned long)status);
}

#undef BAREPROF_MARK

#endif
