/* Follows each CPU into and out of SVM guests. */
#include "tools/vpmu/plugin/svm.h"

#include <string.h>

/* The only prefix that means something to VMRUN chooses between EAX and RAX. */
bool svm_is_vmrun(const uint8_t *bytes, size_t size)
{
	static const uint8_t vmrun[] = {0x0f, 0x01, 0xd8}, address_size = 0x67;
	size_t prefixes = size && bytes[0] == address_size;

	return size == prefixes + sizeof(vmrun) &&
	       memcmp(bytes + prefixes, vmrun, sizeof(vmrun)) == 0;
}

static void set_in_guest(struct cpu *cpu, bool in_guest, int64_t begun)
{
	cpu_report(cpu, begun);
	pmu_set_in_guest(&cpu->pmu, in_guest);
	cpu_allow(cpu, begun);
}

void svm_vmrun(unsigned cpu_index, void *index)
{
	(void)cpu_index;
	set_in_guest(this_cpu, true, (intptr_t)index);
}

void svm_after_exception(struct cpu *cpu)
{
	if (cpu->pmu.in_guest && !x86_in_guest(cpu->state))
		set_in_guest(cpu, false, 0);
}
