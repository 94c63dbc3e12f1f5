/* Handlers, masks, interrupted calls, faults and timers. */
#include <execinfo.h>
#include <poll.h>
#include <sys/auxv.h>
#include <sys/time.h>
#include <ucontext.h>
#include <xmmintrin.h>

#include "show.h"

static volatile long calls, last_value;
static char alternate[64 * 1024];
static int ends[2];

static void handle(int signal, void (*handler)(int, siginfo_t *, void *), int flags)
{
	sigaction(signal,
		  &(struct sigaction){.sa_sigaction = handler, .sa_flags = SA_SIGINFO | flags},
		  NULL);
}

static void note(int signal, siginfo_t *info, void *context)
{
	(void)signal;
	(void)context;
	calls++;
	last_value = last_value * 10 + (info->si_code == SI_QUEUE ? info->si_value.sival_int : 0);
	_mm_setcsr(_mm_getcsr() | _MM_ROUND_TOWARD_ZERO);
	__asm__ volatile("pcmpeqd %%xmm0, %%xmm0; pcmpeqd %%xmm1, %%xmm1" : : : "xmm0", "xmm1");
}

static void masks(void)
{
	sigset_t set, none;

	sigemptyset(&none);
	sigfillset(&set);
	handle(SIGUSR1, note, 0);
	handle(SIGRTMIN, note, 0);
	sigprocmask(SIG_SETMASK, &set, NULL);
	for (int i = 1; i <= 3; i++) {
		raise(SIGUSR1);
		sigqueue(getpid(), SIGRTMIN, (union sigval){.sival_int = i});
	}
	SHOW(calls);
	SHOW(sigprocmask(SIG_SETMASK, &none, NULL) ?: calls);
	sigprocmask(SIG_SETMASK, &set, NULL);
	SHOW(raise(SIGUSR1) ?: sigsuspend(&none));
	SHOW(raise(SIGUSR1) ?: calls);
	SHOW(sigtimedwait(&set, NULL, &(struct timespec){0}));
	SHOW(sigtimedwait(&set, NULL, &(struct timespec){.tv_nsec = 1000}));
	sigprocmask(SIG_SETMASK, &none, NULL);
	SHOW(last_value);
	SHOW(sigaction(SIGKILL, &(struct sigaction){.sa_handler = SIG_IGN}, NULL));
	SHOW_CHILD(handle(SIGUSR1, note, SA_RESETHAND); raise(SIGUSR1); SHOW(calls);
		   raise(SIGUSR1));
}

static void feed(int signal, siginfo_t *info, void *context)
{
	(void)info;
	(void)context;
	calls = write(ends[1], &signal, 1);
}

static void every(int timer, long microseconds)
{
	setitimer(timer, &(struct itimerval){{0, microseconds}, {0, microseconds}}, NULL);
}

static double series(void)
{
	volatile double start = 1;
	double sum = 0, term = start;

	for (int i = 1; i < 400000; i++)
		sum += term / i;
	return sum;
}

static void interruptions(void)
{
	struct timespec rest = {0};
	double expected = series();
	long wrong = 0;
	char byte;

	SHOW(pipe(ends));
	handle(SIGALRM, note, 0);
	every(ITIMER_REAL, 2000);
	SHOW(read(ends[0], &byte, 1));
	handle(SIGALRM, feed, SA_RESTART);
	SHOW(read(ends[0], &byte, 1));
	SHOW(poll(NULL, 0, -1));
	SHOW(nanosleep(&(struct timespec){.tv_sec = 1000}, &rest));
	SHOW(rest.tv_sec > 900);
	every(ITIMER_REAL, 0);
	handle(SIGPROF, note, 0);
	every(ITIMER_PROF, 1000);
	for (calls = 0; calls < 5;)
		wrong += series() != expected;
	every(ITIMER_PROF, 0);
	SHOW(wrong);
	SHOW(alarm(100) + alarm(0));
	SHOW_CHILD(close(ends[1]); SHOW(pipe(ends)); close(ends[0]); SHOW(write(ends[1], "", 1)));
}

static void timers(void)
{
	timer_t timer;
	siginfo_t info;
	sigset_t set;
	long start = milliseconds(CLOCK_MONOTONIC);

	sigemptyset(&set);
	sigaddset(&set, SIGUSR2);
	sigprocmask(SIG_BLOCK, &set, NULL);
	SHOW(timer_create(CLOCK_MONOTONIC,
			  &(struct sigevent){.sigev_signo = SIGUSR2, .sigev_value.sival_int = 5},
			  &timer));
	SHOW(timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 20000000}, NULL));
	SHOW(sigwaitinfo(&set, &info) * 100 + info.si_value.sival_int);
	SHOW(milliseconds(CLOCK_MONOTONIC) - start >= 20);
	SHOW(timer_delete(timer));
	SHOW(labs(syscall(SYS_time, NULL) - time(NULL)) <= 1);
}

static void report(int signal, siginfo_t *info, void *context)
{
	void *frames[4];
	greg_t address = ((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];

	SHOW(signal * 1000 + info->si_code);
	SHOW((uintptr_t)frames - (uintptr_t)alternate < sizeof(alternate));
	SHOW(backtrace(frames, 4) == 4 && (greg_t)frames[2] == address);
	_exit(0);
}

static void skip_instruction(int signal, siginfo_t *info, void *context)
{
	(void)signal;
	(void)info;
	((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP] += 2;
	((ucontext_t *)context)->uc_mcontext.gregs[REG_RCX] = 77;
}

static void faults(void)
{
	long value = 0;

	sigaltstack(&(stack_t){.ss_sp = alternate, .ss_size = sizeof(alternate)}, NULL);
	handle(SIGSEGV, report, SA_ONSTACK);
	handle(SIGFPE, report, 0);
	SHOW_CHILD(poke((char *)PAGE, 0));
	SHOW_CHILD(poke((char *)getauxval(AT_PHDR), 0));
	SHOW_CHILD(peek((char *)0xffffffff80200000));
	SHOW_CHILD(__asm__ volatile("cli"));
	SHOW_CHILD(__asm__ volatile("xor %%ecx, %%ecx; div %%ecx" : : : "rax", "rcx", "rdx"));
	SHOW_CHILD(__asm__ volatile("int3"));
	SHOW_CHILD(handle(SIGSEGV, report, 0); __asm__ volatile("xor %esp, %esp; push %rax"));
	handle(SIGILL, skip_instruction, 0);
	__asm__ volatile("ud2" : "+c"(value));
	SHOW(value);
}

int main(void)
{
	masks();
	interruptions();
	timers();
	faults();
	return 0;
}
