/*
 * The entry points of kernel/linux. All run under the kernel lock with interrupts on. This folder
 * may keep state only in zero-initialised variables, on the heap and in pages from pages_alloc,
 * because those are what the kernel wipes between runs.
 */
#pragma once

#include "arch/x86/trap.h"
#include "common/plan.h"

/* Starts the first task, which executes the program. Returns false if memory is short. */
bool linux_start(const struct plan *plan);

/* Serves the call whose number is in frame->error. Returns true if only RAX has changed. */
bool linux_system_call(struct trap_frame *frame);

/* Handles a user page fault of the program or of copy_checked. Returns true if it is resolved. */
bool linux_page_fault(const struct trap_frame *frame, uint64_t address);

/* Turns an exception of the program, or an unresolved page fault, into a signal. */
void linux_exception(struct trap_frame *frame, uint64_t address);

/* Delivers signals before the program resumes. It is called if PENDING_PROGRAM is set. */
void linux_do_pending_work(struct trap_frame *frame);

/* Expires the timers that are due. It is called outside any task; see task_set_alarm. */
void linux_alarm(void);

/* Sends the files that the program wrote. It is called outside any task after every run. */
void linux_finish(void);
