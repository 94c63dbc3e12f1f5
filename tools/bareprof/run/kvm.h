/* What this host's KVM can offer a guest, and what to do where it cannot. */
#pragma once

#include "tools/bareprof/run/run.h"

struct kvm_host {
	int open_error;      /* of /dev/kvm; 0 if it opens */
	bool virtualization; /* VMX or SVM */
	bool intel, hybrid, architectural_lbr;
	bool has_pmu;      /* the host's own kernel drives one */
	bool pmu_disabled; /* kvm.enable_pmu=0 */
	bool watchdog;     /* kernel.nmi_watchdog=1 */
};

/* Each returns the cause and its remedy, or NULL if nothing is known to be in the way. */
const char *kvm_access_problem(const struct kvm_host *host);
const char *kvm_counter_problem(const struct kvm_host *host);
const char *kvm_branch_problem(const struct kvm_host *host);

/*
 * Whether KVM opens, runs guests at full speed, and can count what the run's options ask for. The
 * run does not have its command's default events yet.
 */
bool kvm_suits(const struct kvm_host *host, const struct invocation *run);

/* Returns kvm_suits for this host. */
bool kvm_is_default(const struct invocation *run);

/* Whether the host can spare a guest's memory from the start. If not, this says so. */
bool kvm_can_preallocate(uint64_t bytes);

/* Exits if KVM does not open. Otherwise warns of each feature that the run needs and KVM lacks. */
void kvm_check(const struct invocation *run);
