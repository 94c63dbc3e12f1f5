/* Chooses host cores for a guest from sysfs's topology, and sets the threads' affinities. */
#include "tools/bareprof/run/pin.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "tools/bareprof/run/host_limits.h"
#include "tools/lib/array.h"

/* A core is named by its first hardware thread. */
static int read_core(size_t cpu)
{
	char *path =
		format_text("/sys/devices/system/cpu/cpu%zu/topology/thread_siblings_list", cpu);
	uint64_t core = host_number(path, "", cpu);

	free(path);
	return (int)core;
}

/* Only one socket can hold an abstract name. It needs no file, and goes when its process dies. */
static int claim_core(int core)
{
	struct sockaddr_un address = {.sun_family = AF_UNIX};
	int claim = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

	snprintf(address.sun_path + 1, sizeof(address.sun_path) - 1, "bareprof-core-%d", core);
	if (claim < 0 || bind(claim, (struct sockaddr *)&address, sizeof(address)) == 0)
		return claim;
	close(claim);
	return -1;
}

static void give_up_cores(struct pinning *pinning)
{
	ARRAY_FOREACH(core, pinning->cores)
		close(core->claim);
	arrfree(pinning->cores);
}

/*
 * Low numbers come first, because Linux gives those to a hybrid CPU's performance cores. Core 0
 * comes last, because it does most of the host's own work.
 */
struct pinning pin_choose_cores(unsigned count, const cpu_set_t *allowed,
				const int core_of[CPU_SETSIZE])
{
	struct pinning pinning = {.allowed = *allowed};

	for (size_t step = 0; step < 2 * CPU_SETSIZE && arrlenu(pinning.cores) < count; step++) {
		size_t cpu = step % CPU_SETSIZE;
		bool is_first_pass = step < CPU_SETSIZE;

		if (!CPU_ISSET(cpu, allowed) || (core_of[cpu] == 0) == is_first_pass)
			continue;
		struct pinned_core core = {cpu, claim_core(core_of[cpu])};
		if (core.claim >= 0)
			arrput(pinning.cores, core);
	}
	if (arrlenu(pinning.cores) < count)
		give_up_cores(&pinning);
	return pinning;
}

static void keep_off_cores(const struct pinning *pinning, const int core_of[CPU_SETSIZE])
{
	cpu_set_t others = pinning->allowed;

	ARRAY_FOREACH(core, pinning->cores)
		for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
			if (core_of[cpu] == core_of[core->cpu])
				CPU_CLR(cpu, &others);
	if (CPU_COUNT(&others))
		sched_setaffinity(0, sizeof(others), &others);
}

struct pinning pin_claim_cores(unsigned count)
{
	static bool has_warned;
	int core_of[CPU_SETSIZE];
	cpu_set_t allowed = {0};

	sched_getaffinity(0, sizeof(allowed), &allowed);
	for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
		core_of[cpu] = CPU_ISSET(cpu, &allowed) ? read_core(cpu) : -1;

	struct pinning pinning = pin_choose_cores(count, &allowed, core_of);
	if (pinning.cores) {
		keep_off_cores(&pinning, core_of);
	} else if (!has_warned) {
		say("the host has no free core for each of the guest's CPUs, so they are not "
		    "pinned, and times will vary more");
		has_warned = true;
	}
	return pinning;
}

void pin_thread(const struct pinning *pinning, size_t index, pid_t thread)
{
	cpu_set_t one = {0};

	if (index >= arrlenu(pinning->cores))
		return;
	CPU_SET(pinning->cores[index].cpu, &one);
	if (sched_setaffinity(thread, sizeof(one), &one) != 0)
		say("cannot pin the guest's CPU %zu: %s", index, strerror(errno));
}

void pin_release(struct pinning *pinning)
{
	if (pinning->cores)
		sched_setaffinity(0, sizeof(pinning->allowed), &pinning->allowed);
	give_up_cores(pinning);
}
