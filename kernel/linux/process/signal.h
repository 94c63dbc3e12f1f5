/* Signals. A set of them is a word with bit N - 1 for signal N. */
#pragma once

#include <asm/siginfo.h>
#include <asm/signal.h>
#include <linux/signal.h>

#include "arch/x86/trap.h"
#include "kernel/linux/abi.h"

#define SIGNALS       64
#define SIGNAL(n)     BIT((n)-1)
#define SIGNALS_FIXED (SIGNAL(SIGKILL) | SIGNAL(SIGSTOP)) /* never blocked, ignored or handled */

struct thread;
struct process;

struct pending_signals {
	uint64_t set;
	TAILQ_HEAD(, queued_signal) queue;
};

struct process_signals {
	struct pending_signals pending;
	struct sigaction actions[SIGNALS + 1];
};

struct thread_signals {
	struct pending_signals pending;
	uint64_t blocked;
	uint64_t awaited;    /* in sigtimedwait */
	uint64_t saved_mask; /* the mask to restore after a temporary one */
	bool has_saved_mask;
	stack_t stack; /* the alternate stack, or none if its size is 0 */
	struct {
		uint64_t vector, error, address;
	} trap; /* the last exception */
};

/* signal.c: sending. */

siginfo_t signal_from_kernel(int signal, int code);
siginfo_t signal_from_here(int signal, int code);

void signal_thread(struct thread *thread, const siginfo_t *info);
void signal_process(struct process *process, const siginfo_t *info);

/* Sends the current thread a fault's signal, which is fatal if it is blocked or ignored. */
void signal_force(const siginfo_t *info);

/* Dequeues a pending signal of the current thread in `set`. Returns false if there is none. */
bool signal_take(uint64_t set, siginfo_t *info);
void signal_discard(struct pending_signals *pending, uint64_t set);

enum disposition {
	SIGNAL_HANDLED,
	SIGNAL_IGNORED,
	SIGNAL_STOPS,
	SIGNAL_ENDS,
	SIGNAL_CRASHES, /* Linux would dump core */
};

enum disposition signal_disposition(const struct process *process, int signal);
void signal_forget_handlers(struct process *process);

void signal_set_mask(uint64_t blocked);

/*
 * Installs the program's mask at `address` for one wait. It stays until signal_restore_mask, or, if
 * a signal interrupts the wait, until that signal is delivered.
 */
long signal_set_temporary_mask(uint64_t address);
void signal_restore_mask(void);

/* signal_calls.c. `id` selects a process, a process group or all processes, as in kill. */
long signal_processes(int id, const siginfo_t *info);

/* signal_frame.c */

/* Returns the most stack space that entering a handler needs. */
size_t signal_frame_size(void);

/* Redirects the current thread from `frame` to a handler. Returns false if the stack is full. */
bool signal_enter_handler(const struct trap_frame *frame, const siginfo_t *info);

/* exception.c: tells the profiler why a signal is ending the current process. */
void signal_report_crash(const siginfo_t *info, const struct trap_frame *frame);
