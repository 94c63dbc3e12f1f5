/* Serves the system calls that a program makes through include/bareprof.h. */
#include <string.h>

#include "arch/x86/copy.h"
#include "arch/x86/instructions.h"
#include "arch/x86/paging.h"
#include "kernel/core/assert.h"
#include "kernel/core/lock.h"
#include "kernel/profile/bareprof_calls.h"
#include "kernel/profile/log.h"
#include "kernel/profile/regions.h"
#include "kernel/profile/sampler.h"
#include "kernel/profile/session.h"
#include "kernel/sched/run.h"
#include "kernel/sched/task.h"

#define SYSCALL_SIZE 2

/* Copies a page at a time, so that a name at the end of a mapping causes no fault beyond it. */
static void read_name(char name[BAREPROF_MAX_NAME + 1], uint64_t address)
{
	for (size_t at = 0, size; at <= BAREPROF_MAX_NAME; at += size) {
		size = min_u64(BAREPROF_MAX_NAME + 1 - at, PAGE_SIZE - (address + at) % PAGE_SIZE);
		if (address >= USER_END - at ||
		    copy_checked(name + at, (const void *)(address + at), size))
			run_fail("a name given to bareprof.h, at %#lx, cannot be read", address);
		if (memchr(name + at, '\0', size))
			return;
	}
	run_fail("the name \"%.20s...\" given to bareprof.h is longer than %d bytes", name,
		 BAREPROF_MAX_NAME);
}

/* Compares without regard to case, and ignores the modifiers after a colon in the event's name. */
static bool names_event(const char *name, const struct event *event)
{
	const char *wanted = event->name + strlen(SOFTWARE_USER_PREFIX);

	while (*name && ascii_lower(*name) == ascii_lower(*wanted)) {
		name++;
		wanted++;
	}
	return !*name && (!*wanted || *wanted == ':');
}

static void fire(const char *name, const struct trap_frame *frame)
{
	FOR_EACH_BIT(index, session.user_events) {
		if (!names_event(name, &session.events[index]))
			continue;
		if (session.sampled_events & BIT(index))
			sampler_count((unsigned)index, frame);
		else
			meter_add((unsigned)index, 1);
	}
}

static void serve(const struct trap_frame *frame)
{
	char name[BAREPROF_MAX_NAME + 1];

	if (frame->error == BAREPROF_BEGIN || frame->error == BAREPROF_EVENT)
		read_name(name, frame->rdi);
	if (frame->error == BAREPROF_BEGIN) {
		regions_enter(name);
	} else if (frame->error == BAREPROF_END) {
		regions_leave(frame->rdi);
	} else if (frame->error == BAREPROF_PAUSE || frame->error == BAREPROF_RESUME) {
		meter_suspend(frame->error == BAREPROF_PAUSE);
	} else if (frame->error == BAREPROF_EVENT && meter_is_wanted()) {
		fire(name, frame);
	} else if (frame->error == BAREPROF_DATA && run_is_shown()) {
		struct pmclog_value record = {.value = (uint32_t)frame->rdi};

		log_record(&record.header, PMCLOG_USERDATA, sizeof(record));
	}
}

void serve_bareprof_call(struct trap_frame *frame)
{
	DEBUG_ASSERT(is_bareprof_call(frame->error) && !(read_rflags() & RFLAGS_IF));
	counters_pause();
	if (meter_calibrate_call()) {
		frame->rcx = frame->rip -= SYSCALL_SIZE;
	} else {
		interrupts_restore(!current_run.in_ring0);
		kernel_lock();
		interrupts_off();
		serve(frame);
		kernel_unlock();
		frame->rax = 0;
	}
	counters_resume_after(OVERHEAD_CALL);
}
