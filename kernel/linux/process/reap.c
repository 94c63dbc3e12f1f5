/* Waiting for children to change state, and reporting resource usage. */
#include <linux/times.h>
#include <linux/wait.h>

#include "kernel/linux/calls.h"
#include "kernel/linux/clock.h"
#include "kernel/linux/process/process.h"
#include "kernel/linux/user.h"

struct child_report {
	int status;
	siginfo_t info;
	struct usage usage;
};

siginfo_t child_siginfo(const struct process *child)
{
	siginfo_t info = signal_from_kernel(SIGCHLD, CLD_EXITED);
	int signal = child->status & 0x7f;

	info.si_pid = child->id;
	info.si_status = child->status >> 8;
	if (child->status == STATUS_CONTINUED) {
		info.si_code = CLD_CONTINUED;
		info.si_status = SIGCONT;
	} else if (signal == STATUS_STOPPED) {
		info.si_code = CLD_STOPPED;
	} else if (signal) {
		info.si_code = CLD_KILLED;
		info.si_status = signal;
	}
	return info;
}

static void add_usage(struct usage *sum, struct usage more)
{
	sum->cpu_time += more.cpu_time;
	sum->faults += more.faults;
	sum->peak_resident = max_u64(sum->peak_resident, more.peak_resident);
}

/* User and system time are not measured separately, so all is reported as user time. */
static long usage_out(uint64_t address, struct usage usage)
{
	struct rusage result = {
		.ru_utime = {to_timeval(usage.cpu_time).tv_sec, to_timeval(usage.cpu_time).tv_usec},
		.ru_maxrss = (long)(usage.peak_resident / KIB),
		.ru_minflt = (long)usage.faults,
	};

	return copy_out_optional(address, &result, sizeof(result));
}

static bool is_reportable(const struct process *child, int options)
{
	int kind = !child->thread_count ? WEXITED : child->stopped ? WSTOPPED : WCONTINUED;

	return child->is_waitable && options & kind;
}

static long collect(struct process *child, int options, struct child_report *report)
{
	*report = (struct child_report){child->status, child_siginfo(child), process_usage(child)};
	add_usage(&report->usage, child->children_usage);
	if (options & WNOWAIT)
		return child->id;
	process_set_waitable(child, false);
	if (!child->thread_count) {
		add_usage(&child->parent->children_usage, report->usage);
		process_free(child);
	}
	return report->info.si_pid;
}

static bool is_selected(const struct process *child, int kind, int group)
{
	return kind == P_ALL || child->group == (group ?: child->parent->group);
}

/* Returns a child that matches `kind` and `id`, and prefers one that is waitable. */
static struct process *choose_child(int kind, int id, int options)
{
	struct process *parent = current_process(), *child;

	if (kind == P_PID) {
		child = process_find(id);
		return child && child->id == id && child->parent == parent ? child : NULL;
	}
	LIST_FOREACH(child, &parent->waitable_children, in_waitable)
		if (is_selected(child, kind, id) && is_reportable(child, options))
			return child;
	LIST_FOREACH(child, &parent->children, in_parent)
		if (is_selected(child, kind, id))
			break;
	return child;
}

/* Returns the child's ID, or 0 for WNOHANG. */
static long await_child(int kind, int id, int options, struct child_report *report)
{
	for (struct process *child; (child = choose_child(kind, id, options));) {
		if (is_reportable(child, options))
			return collect(child, options, report);
		if (options & WNOHANG)
			return 0;
		long error = wait_on(&current_process()->events, TASK_FOREVER);

		if (error)
			return error;
	}
	return -ECHILD;
}

long sys_wait4(int id, uint64_t status_address, int options, uint64_t usage_address)
{
	struct child_report report;

	if (id == INT32_MIN || options & WNOWAIT)
		return id == INT32_MIN ? -ESRCH : -EINVAL;
	long found = await_child(id == -1 ? P_ALL
				 : id > 0 ? P_PID
					  : P_PGID,
				 id < 0 ? -id : id, options | WEXITED, &report);

	if (found <= 0)
		return found;
	return copy_out_optional(status_address, &report.status, sizeof(report.status)) ?: usage_out(usage_address, report.usage) ?: found;
}

long sys_waitid(int kind, int id, uint64_t info_address, int options, uint64_t usage_address)
{
	struct child_report report = {0};

	if (kind < P_ALL || kind > P_PGID || !(options & (WEXITED | WSTOPPED | WCONTINUED)))
		return -EINVAL;
	long found = await_child(kind, id, options, &report);

	if (found < 0)
		return found;
	return copy_out_optional(info_address, &report.info, sizeof(report.info))
		       ?: usage_out(usage_address, report.usage);
}

long sys_getrusage(int who, uint64_t address)
{
	struct process *process = current_process();
	struct usage usage =
		who == RUSAGE_CHILDREN ? process->children_usage : process_usage(process);

	if (who == RUSAGE_THREAD)
		usage.cpu_time = thread_cpu_time(current_thread());
	else if (who != RUSAGE_SELF && who != RUSAGE_CHILDREN)
		return -EINVAL;
	return address ? usage_out(address, usage) : -EFAULT;
}

long sys_times(uint64_t address)
{
	struct tms times = {
		.tms_utime = (long)(process_cpu_time(current_process()) / NS_PER_CLOCK_TICK),
		.tms_cutime =
			(long)(current_process()->children_usage.cpu_time / NS_PER_CLOCK_TICK),
	};

	return copy_out_optional(address, &times, sizeof(times))
		       ?: (long)(clock_monotonic() / NS_PER_CLOCK_TICK);
}
