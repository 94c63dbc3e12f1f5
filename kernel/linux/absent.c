/* Unimplemented system calls. Each returns ENOSYS and is reported to the user once. */
#include <bsd/sys/tree.h>

#include "kernel/linux/calls.h"
#include "kernel/linux/process/process.h"
#include "kernel/profile/profile.h"

struct absence {
	uint32_t number;
	const char *operation;
	RB_ENTRY(absence) in_reported;
};

static RB_HEAD(absence_tree, absence) reported;

static int compare_absences(const struct absence *a, const struct absence *b)
{
	return compare_u64(a->number, b->number) ?: strcmp(a->operation, b->operation);
}

RB_GENERATE_INTERNAL(absence_tree, absence, in_reported, compare_absences, static inline)

long call_absent(uint32_t number, const char *operation)
{
	struct absence absence = {.number = number, .operation = operation};

	profile_pause();
	if (!RB_FIND(absence_tree, &reported, &absence)) {
		struct absence *kept = NEW(struct absence);

		*kept = absence;
		RB_INSERT(absence_tree, &reported, kept);
		profile_missed(MISSED_SYSTEM_CALL, number, operation);
	}
	profile_resume();
	return -ENOSYS;
}

/*
 * Before main, glibc sets a robust list and then asks for rseq, whether or not the program has any
 * use for it. That one call says nothing about the program, so it alone is not reported.
 */
long sys_rseq(void)
{
	struct thread *thread = current_thread();
	bool is_from_glibc = thread->may_probe_rseq && thread->robust_list;

	thread->may_probe_rseq = false;
	return is_from_glibc ? -ENOSYS : call_absent(__NR_rseq, "");
}
