/* System calls about the machine as a whole. */
#include <linux/membarrier.h>
#include <linux/random.h>
#include <linux/sysinfo.h>
#include <linux/utsname.h>

#include "kernel/linux/calls.h"
#include "kernel/linux/clock.h"
#include "kernel/linux/files/generated.h"
#include "kernel/linux/memory/vm.h"
#include "kernel/linux/process/process.h"

long sys_uname(uint64_t address)
{
	static const struct new_utsname names = {
		.sysname = "Linux",
		.nodename = "localhost", /* programs look it up, and every /etc/hosts has it */
		.release = LINUX_RELEASE,
		.version = "#1 SMP bareprof",
		.machine = "x86_64",
		.domainname = "(none)",
	};

	return copy_out(address, &names, sizeof(names));
}

long sys_sysinfo(uint64_t address)
{
	struct sysinfo info;

	memset(&info, 0, sizeof(info));
	info.uptime = to_timespec(clock_monotonic()).tv_sec;
	info.totalram = memory_total();
	info.freeram = memory_free();
	info.procs = (uint16_t)thread_count();
	info.mem_unit = 1;
	return copy_out(address, &info, sizeof(info));
}

long sys_getrandom(uint64_t address, size_t size, unsigned flags)
{
	struct transfer transfer;

	if (flags & ~(unsigned)(GRND_NONBLOCK | GRND_RANDOM | GRND_INSECURE))
		return -EINVAL;
	return transfer_buffer(&transfer, address, size)
		       ?: transfer_result(&transfer, random_read(NULL, &transfer));
}

long sys_membarrier(int command)
{
	const int known =
		MEMBARRIER_CMD_PRIVATE_EXPEDITED | MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED;

	if (command == MEMBARRIER_CMD_QUERY)
		return known;
	if (command & ~known)
		return -EINVAL;
	/* A TLB shootdown interrupts the other threads' CPUs, which acts as the barrier. */
	space_flush(&current_process()->vm->space, 0, PAGE_SIZE);
	return 0;
}
