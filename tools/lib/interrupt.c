/* The signal handler only sets flags, which the loops that wait then poll. */
#include "tools/lib/interrupt.h"

#include <signal.h>
#include <stdio.h>
#include <time.h>

#include "common/base.h"

/* timeout(1) signals its child and then its group: that is one request, not two. */
#define ECHO_MS 300

static volatile sig_atomic_t first_signal, urgent;

static void note_signal(int number)
{
	static int64_t first_ms;
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	int64_t ms = now.tv_sec * 1000 + now.tv_nsec / 1000000;
	if (!first_signal) {
		first_signal = number;
		first_ms = ms;
	} else if (ms - first_ms > ECHO_MS) {
		urgent = true;
		signal(number, SIG_DFL);
	}
}

void interrupt_catch(void)
{
	static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
	struct sigaction old, action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};

	sigfillset(&action.sa_mask);
	for (size_t i = 0; i < COUNT_OF(signals); i++)
		if (sigaction(signals[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN)
			sigaction(signals[i], &action, NULL);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	signal(SIGCHLD, SIG_DFL);
}

int interrupt_signal(void)
{
	return first_signal;
}

bool interrupt_is_urgent(void)
{
	return urgent;
}

void interrupt_dismiss(void)
{
	first_signal = urgent = 0;
}

void interrupt_pass_on(void)
{
	if (!first_signal)
		return;
	fflush(NULL);
	signal(first_signal, SIG_DFL);
	raise(first_signal);
}
