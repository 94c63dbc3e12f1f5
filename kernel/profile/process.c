/* Logs forks, execs and exits of processes and threads, in a form that FreeBSD's pmcstat reads. */
#include <string.h>

#include "arch/x86/instructions.h"
#include "kernel/core/assert.h"
#include "kernel/core/format.h"
#include "kernel/core/lock.h"
#include "kernel/mm/memory.h"
#include "kernel/profile/code.h"
#include "kernel/profile/log.h"
#include "kernel/profile/process.h"
#include "kernel/profile/regions.h"
#include "kernel/profile/session.h"
#include "kernel/profile/thread.h"
#include "kernel/sched/run.h"

struct process_profile {
	uint64_t counts[PLAN_MAX_EVENTS]; /* the sums of its exited threads */
	bool is_attached;
};

static uint32_t plan_flags;

void process_log_start(const struct plan *plan)
{
	plan_flags = plan->flags;
}

static void log_if_described(struct pmclog_header *header, enum pmclog_type type, size_t length)
{
	if (run_is_described())
		log_record(header, type, length);
}

static void log_value(enum pmclog_type type, uint32_t value)
{
	struct pmclog_value record = {.value = value};

	log_if_described(&record.header, type, sizeof(record));
}

static void log_name(const struct task *task, const char *name)
{
	struct pmclog_process process = {.pid = task->pid};
	struct pmclog_thread thread = {.tid = task->tid, .pid = task->pid};

	format(process.name, sizeof(process.name), "%s", name);
	format(thread.name, sizeof(thread.name), "%s", name);
	if (task->tid == task->pid)
		log_if_described(&process.header, PMCLOG_PROC_CREATE, sizeof(process));
	log_if_described(&thread.header, PMCLOG_THR_CREATE, sizeof(thread));
}

/* pmcstat misplaces the mappings that it copies on PROCFORK, so they are all logged again. */
static void log_fork(const struct task *child, const struct task *parent)
{
	struct pmclog_fork record = {.parent = parent->pid, .child = child->pid};

	log_if_described(&record.header, PMCLOG_PROCFORK, sizeof(record));
	code_log_unmap(child->pid, 0, USER_END);
	FOR_EACH_CODE(code, &child->space->profile->code, 0, UINT64_MAX)
		code_log(child->pid, code);
}

static bool spawn(struct task *task, const struct task *parent, const char *name)
{
	bool is_thread = parent && parent->pid == task->pid;

	if (parent && parent->space != task->space && !code_copy_all(task->space, parent->space))
		return false;
	if (!thread_add_profile(task))
		return false;

	struct thread_profile *thread = task->profile;

	thread->process =
		is_thread ? parent->profile->process : heap_alloc(sizeof(*thread->process));
	if (!thread->process)
		return false;
	thread->is_measured = !parent || (parent->profile->is_measured &&
					  (is_thread || !(plan_flags & PLAN_NO_INHERIT)));
	if (!parent)
		thread_forget_space(task);
	if (parent && !is_thread) {
		thread->process->is_attached = true;
		log_fork(task, parent);
	}
	log_name(task, name);
	return true;
}

bool profile_spawn(struct task *task, const struct task *parent, const char *name)
{
	DEBUG_ASSERT(kernel_lock_is_held());
	counters_pause();

	bool done = spawn(task, parent, name);

	counters_resume();
	if (done && task == current_task()) {
		interrupts_off();
		meter_detach();
		meter_attach(task->profile);
		interrupts_on();
	}
	return done;
}

static void log_attachments(const struct task *task, const struct code *program)
{
	FOR_EACH_BIT(index, session.placed_events) {
		struct pmclog_attach record = {.id = session.ids[index], .pid = task->pid};

		code_log_with_path(PMCLOG_PMCATTACH, &record, sizeof(record), program);
	}
}

/* PROCEXEC for a static PIE crashes pmcstat, so only the later MAP_IN records describe one. */
static void log_exec(const struct task *task, const struct code *program, uint64_t loader_address)
{
	struct pmclog_exec record = {.pid = task->pid,
				     .id = PMCLOG_NO_ID,
				     .loader_base = loader_address,
				     .bias = program->bias};

	if (!session.is_system_wide && session.placed_events) {
		record.id = session.ids[__builtin_ctz(session.placed_events)];
		if (!task->profile->process->is_attached)
			log_attachments(task, program);
	}
	task->profile->process->is_attached = true;
	if (program->bias && !loader_address)
		code_log_unmap(task->pid, 0, USER_END);
	else
		code_log_with_path(PMCLOG_PROCEXEC, &record, sizeof(record), program);
}

/* A thread that executes a program takes over its process's id. */
void profile_exec(const struct code *program, uint64_t loader_address, const char *name)
{
	const struct task *task = current_task();

	DEBUG_ASSERT(kernel_lock_is_held());
	counters_pause();
	if (task->profile->tid != task->tid)
		log_value(PMCLOG_THR_EXIT, task->profile->tid);
	task->profile->tid = task->tid;
	if (run_is_described())
		log_exec(task, program, loader_address);
	log_name(task, name);
	counters_resume();
}

void profile_arguments(uint32_t pid, const char *text)
{
	union {
		struct note_arguments arguments;
		char room[sizeof(struct note_arguments) + NOTE_MAX_ARGUMENTS];
	} note = {.arguments.pid = pid};

	counters_pause();
	size_t length = format(note.arguments.text, NOTE_MAX_ARGUMENTS, "%s", text);

	if (run_is_described())
		log_note(NOTE_ARGUMENTS, &note, sizeof(note.arguments) + length + 1);
	counters_resume();
}

void profile_rename(const char *name)
{
	DEBUG_ASSERT(kernel_lock_is_held());
	counters_pause();
	log_name(current_task(), name);
	counters_resume();
}

void process_log_switch(struct thread_profile *thread)
{
	FOR_EACH_BIT(index, session.counted_events) {
		struct pmclog_switch record = {
			.count = thread->counts[index] - thread->switch_counts[index],
			.id = session.ids[index],
			.pid = thread->pid,
			.tid = thread->tid,
		};

		thread->switch_counts[index] = thread->counts[index];
		if (run_is_reported())
			log_record(&record.header, PMCLOG_PROCCSW, sizeof(record));
	}
}

static void log_exit_counts(const struct thread_profile *thread)
{
	FOR_EACH_BIT(index, session.counted_events) {
		struct pmclog_exit record = {.id = session.ids[index],
					     .pid = thread->pid,
					     .count = thread->process->counts[index]};

		log_record(&record.header, PMCLOG_PROCEXIT, sizeof(record));
	}
}

/* No sample may follow the exit in the log, so the thread is not measured from here on. */
void profile_exit(bool last)
{
	struct thread_profile *thread = current_task()->profile;
	bool were_on = interrupts_save();

	DEBUG_ASSERT(kernel_lock_is_held());
	meter_detach();
	while (thread->region_depth)
		regions_leave(0);
	thread->has_exited = true;
	FOR_EACH_BIT(index, session.counted_events)
		thread->process->counts[index] += thread->counts[index];
	log_value(PMCLOG_THR_EXIT, thread->tid);
	if (last && thread->is_measured && plan_flags & PLAN_LOG_EXITS && run_is_reported())
		log_exit_counts(thread);
	if (last) {
		log_value(PMCLOG_SYSEXIT, thread->pid);
		heap_free(thread->process);
	}
	meter_attach(thread);
	interrupts_restore(were_on);
}

void profile_crash(uint32_t signal, const char *message)
{
	const struct task *task = current_task();
	union backtrace note = {.trace = {.pid = task->pid, .signal = signal}};

	counters_pause();
	format(note.trace.message, sizeof(note.trace.message), "%s", message);
	for (size_t i = 0; i < sizeof(note.trace.code) && task->frame->rip < USER_END; i++) {
		const uint8_t *byte = paging_find(task->space->root, task->frame->rip + i);

		note.trace.code[i] = byte ? *byte : 0;
	}
	size_t depth = thread_backtrace(note.frames);

	if (run_is_shown())
		log_note(NOTE_BACKTRACE, &note, sizeof(note.trace) + depth * sizeof(uint64_t));
	counters_resume();
}

void profile_missed(enum missed what, uint32_t number, const char *name)
{
	union {
		struct note_missed missed;
		char room[NOTE_MAX_PAYLOAD];
	} note;

	counters_pause();
	note.missed = (struct note_missed){.what = what, .number = number};
	if (run_is_shown())
		log_note(NOTE_MISSED, &note,
			 sizeof(note.missed) +
				 format(note.missed.name, sizeof(note) - sizeof(note.missed), "%s",
					name ? name : "") +
				 1);
	counters_resume();
}
