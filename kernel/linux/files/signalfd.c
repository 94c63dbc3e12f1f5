/* signalfd: a file from which a thread reads its own pending signals, and those of its process. */
#include <linux/signalfd.h>

#include "kernel/linux/calls.h"
#include "kernel/linux/files/file.h"

static struct signalfd_siginfo describe(const siginfo_t *info)
{
	struct signalfd_siginfo record = {.ssi_signo = (uint32_t)info->si_signo,
					  .ssi_errno = info->si_errno,
					  .ssi_code = info->si_code};

	if (info->si_code == SI_TIMER) {
		record.ssi_tid = (uint32_t)info->si_tid;
		record.ssi_overrun = (uint32_t)info->si_overrun;
	} else {
		record.ssi_pid = (uint32_t)info->si_pid;
		record.ssi_uid = info->si_uid;
	}
	if (info->si_code < 0) {
		record.ssi_int = info->si_int;
		record.ssi_ptr = (uint64_t)info->si_ptr;
	} else if (info->si_signo == SIGCHLD) {
		record.ssi_status = info->si_status;
		record.ssi_utime = (uint64_t)info->si_utime;
	}
	return record;
}

/* The file's state is the set of signals that it reads. */
static long signals_read(struct file *file, struct transfer *transfer)
{
	long error = transfer->left < sizeof(struct signalfd_siginfo) ? -EINVAL : 0;
	siginfo_t info;

	while (!error && transfer->left >= sizeof(struct signalfd_siginfo)) {
		if (signal_take((uint64_t)file->state, &info)) {
			struct signalfd_siginfo record = describe(&info);

			transfer_give(transfer, &record, sizeof(record));
		} else if (transfer->done) {
			break;
		} else {
			error = channel_wait(&current_process()->signal_arrivals, transfer);
		}
	}
	return error;
}

static unsigned signals_poll(struct file *file, uint64_t *changes)
{
	struct thread *thread = current_thread();
	uint64_t pending = thread->signals.pending.set | thread->process->signals.pending.set;

	channel_poll(&thread->process->signal_arrivals, changes);
	return pending & (uint64_t)file->state ? POLL_READABLE : 0;
}

static const struct file_operations signals_operations = {.read = signals_read,
							  .poll = signals_poll};

long sys_signalfd4(int number, uint64_t address, size_t set_size, int flags)
{
	uint64_t set;

	if (set_size != sizeof(set) || flags & ~(O_CLOEXEC | O_NONBLOCK))
		return -EINVAL;
	if (copy_in(&set, address, sizeof(set)))
		return -EFAULT;
	long result = number == -1 ? descriptor_open_unnamed(&signals_operations, 0, O_RDWR | flags)
				   : number;
	struct file *file = descriptor_file((int)result);

	if (!file || file->operations != &signals_operations)
		return file ? -EINVAL : number == -1 ? result : -EBADF;
	file->state = (void *)(set & ~SIGNALS_FIXED);
	channel_changed(&current_process()->signal_arrivals);
	return result;
}
