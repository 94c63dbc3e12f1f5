/* Probes the host through CPUID, /dev/kvm and sysfs, and explains what its KVM lacks. */
#include "tools/bareprof/run/kvm.h"

#include <cpuid.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "tools/bareprof/run/host_limits.h"
#include "tools/lib/host.h"

#define LEAF1_ECX_VMX      BIT(5)
#define LEAF7_EDX_HYBRID   BIT(15)
#define LEAF7_EDX_ARCH_LBR BIT(19)
#define EXTENDED_ECX_SVM   BIT(2)

#define ELSEWHERE "use --image on the real machine, or --machine vpmu"

struct leaf {
	unsigned eax, ebx, ecx, edx;
};

static struct leaf read_leaf(unsigned number)
{
	struct leaf leaf = {0};

	__get_cpuid_count(number, 0, &leaf.eax, &leaf.ebx, &leaf.ecx, &leaf.edx);
	return leaf;
}

static int open_error(void)
{
	int device = open("/dev/kvm", O_RDWR | O_CLOEXEC);

	return device < 0 ? errno : close(device);
}

static bool setting_is(const char *path, char value)
{
	FILE *setting = fopen(path, "re");
	bool matches = setting && fgetc(setting) == value;

	if (setting)
		fclose(setting);
	return matches;
}

static struct kvm_host probe(void)
{
	return (struct kvm_host){
		.open_error = open_error(),
		.virtualization = read_leaf(1).ecx & LEAF1_ECX_VMX ||
				  read_leaf(0x80000001).ecx & EXTENDED_ECX_SVM,
		.intel = read_leaf(0).ebx == signature_INTEL_ebx,
		.hybrid = read_leaf(7).edx & LEAF7_EDX_HYBRID,
		.architectural_lbr = read_leaf(7).edx & LEAF7_EDX_ARCH_LBR,
		.has_pmu = access("/sys/bus/event_source/devices/cpu", F_OK) == 0,
		.pmu_disabled = setting_is("/sys/module/kvm/parameters/enable_pmu", 'N'),
		.watchdog = setting_is("/proc/sys/kernel/nmi_watchdog", '1'),
	};
}

const char *kvm_access_problem(const struct kvm_host *host)
{
	if (!host->open_error)
		return NULL;
	if (host->open_error == EACCES || host->open_error == EPERM)
		return "you may not open /dev/kvm; join its group (sudo usermod -aG kvm $USER, "
		       "then "
		       "log in again), or use --machine vpmu";
	if (!host->virtualization)
		return "this CPU offers neither VMX nor SVM; turn virtualization on in the "
		       "firmware "
		       "or the outer hypervisor, or use --machine vpmu";
	return "/dev/kvm is not there; load kvm_intel or kvm_amd, give a container "
	       "--device /dev/kvm, or use --machine vpmu";
}

/* KVM clears enable_pmu by itself on a hybrid CPU and where the host has no PMU. */
static const char *why_no_counters(const struct kvm_host *host)
{
	if (host->hybrid)
		return "KVM offers no counters on a hybrid CPU; " ELSEWHERE;
	if (!host->has_pmu)
		return "this host has no counters for KVM to pass on; if it is a virtual machine, "
		       "give it a PMU, or else use --machine vpmu";
	if (host->pmu_disabled)
		return "KVM offers no counters because of kvm.enable_pmu=0; load the kvm module "
		       "with enable_pmu=1, or " ELSEWHERE;
	return NULL;
}

const char *kvm_counter_problem(const struct kvm_host *host)
{
	if (why_no_counters(host))
		return why_no_counters(host);
	if (host->watchdog)
		return "the host's NMI watchdog holds a counter, which KVM may also offer to the "
		       "guest; free it with: sudo sysctl kernel.nmi_watchdog=0";
	return NULL;
}

const char *kvm_branch_problem(const struct kvm_host *host)
{
	if (!host->intel)
		return "KVM does not pass on AMD's branch records; " ELSEWHERE;
	if (host->architectural_lbr)
		return "KVM does not pass on this CPU's architectural branch records; " ELSEWHERE;
	return NULL;
}

static bool wants_counters(const struct invocation *run)
{
	for (size_t i = 0; i < run->event_count; i++)
		if (run->events[i].source != EVENT_TSC && run->events[i].source != EVENT_TIMER &&
		    run->events[i].source != EVENT_SOFTWARE)
			return true;
	return run->plan.branches || !plan_runs_program(&run->plan);
}

/*
 * Without events, `stat` counts instructions, whereas `record` can sample the timer. `selftest` is
 * there to judge the host's counters, so it does not avoid a host that has none.
 */
bool kvm_suits(const struct kvm_host *host, const struct invocation *run)
{
	bool is_plain_stat = run->plan.command == PLAN_STAT && !run->event_count;

	if (host->open_error || !host->virtualization)
		return false;
	if (run->plan.command == PLAN_SELFTEST)
		return true;
	if (run->plan.branches && kvm_branch_problem(host))
		return false;
	return !why_no_counters(host) || !(is_plain_stat || wants_counters(run));
}

bool kvm_is_default(const struct invocation *run)
{
	struct kvm_host host = probe();

	return kvm_suits(&host, run);
}

/* Most programs touch little of their memory, so taking it all must not be what ends a run. */
bool kvm_can_preallocate(uint64_t bytes)
{
	static bool has_warned;
	bool fits = bytes <= host_available_memory() / 2;

	if (!fits && !has_warned)
		say("the guest's memory is over half of what the host has available, so it is not "
		    "preallocated, and first touches will be slow; --memory makes it smaller");
	has_warned |= !fits;
	return fits;
}

void kvm_check(const struct invocation *run)
{
	struct kvm_host host = probe();
	const char *problem = kvm_access_problem(&host);

	if (problem)
		fatal("%s", problem);
	if (!host.virtualization)
		say("without VMX or SVM, KVM interprets the kernel, very slowly or not at all; "
		    "--machine vpmu and tcg suit this host");
	if (wants_counters(run) && kvm_counter_problem(&host))
		say("%s", kvm_counter_problem(&host));
	if (run->plan.branches && kvm_branch_problem(&host))
		say("%s", kvm_branch_problem(&host));
}
