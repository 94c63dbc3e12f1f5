/*
 * What the rest of the kernel calls in kernel/linux. All run under the kernel lock with interrupts
 * on. The folder keeps no state outside its zero-initialised variables, the heap and pages_alloc:
 * all of these are wiped between runs.
 */
#pragma once

#include "arch/x86/trap.h"
#include "common/plan.h"

/* Builds the files and starts the first task, which executes the program. False: no memory. */
bool linux_start(const struct plan *plan);

/* The number is in frame->error. Returns true if only RAX has changed. */
bool linux_system_call(struct trap_frame *frame);

/* A page fault at a user address, by the program or in copy_checked. True if it was resolved. */
bool linux_page_fault(const struct trap_frame *frame, uint64_t address);

/* Any other exception of the program, or a page fault of its that was not resolved. */
void linux_exception(struct trap_frame *frame, uint64_t address);

/* Before the program runs again, if PENDING_PROGRAM was set: delivers signals. */
void linux_do_pending_work(struct trap_frame *frame);

/* See task_set_alarm. Runs outside any task. */
void linux_alarm(void);

/* The run has ended, however it did: sends the files that the program wrote. Outside any task. */
void linux_finish(void);
