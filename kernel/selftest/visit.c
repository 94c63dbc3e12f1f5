/* Enters ring 3 without a task, and comes back at the first trap. */
#include "kernel/selftest/visit.h"
#include "arch/x86/entry.h"
#include "arch/x86/instructions.h"
#include "kernel/core/assert.h"
#include "kernel/core/cpu.h"

/* One CPU visits at a time. */
static struct context *visitor;
static struct trap_frame *result;

static void begin(void)
{
}

void visit_user(struct trap_frame *frame)
{
	struct cpu_entry *entry = &this_cpu()->entry;
	struct trap_frame *top = (struct trap_frame *)entry->tss.ist[CPU_STACK_TRAP] - 1;
	bool were_on = interrupts_save();

	ASSERT(!this_cpu()->task && !result);
	result = frame;
	*top = *frame;
	cpu_set_kernel_stack(entry, (uint64_t)(top + 1));
	context_switch(&visitor, context_create(top, begin));
	result = NULL;
	interrupts_restore(were_on);
}

void visit_end(const struct trap_frame *frame)
{
	struct context *finished;

	ASSERT(result);
	*result = *frame;
	context_switch(&finished, visitor);
	__builtin_unreachable();
}
