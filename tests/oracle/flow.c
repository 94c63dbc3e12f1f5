/* Tells branches, traps, signals and returns from them apart, by which instruction runs next. */
#include <assert.h>
#include <stdlib.h>

#include "tests/oracle/oracle.h"

#define SIGRETURN_SYSCALL 7 /* its offset in the restorer */
#define STUB_SIZE         16
#define STUB_COUNT        64
#define EXCEPTION_COUNT   32

static struct instruction nowhere;
static struct instruction *last = &nowhere;
static bool awaits_stack;       /* `last` is a call or return that has not used the stack yet */
static struct trap *sampled_in; /* the NMI being handled */
static bool started;            /* the firmware is over */

static void count_edge(struct instruction *from, uint64_t to)
{
	struct edge *edge = from->edges;

	if (from->flow < FLOW_CONDITIONAL || from->flow > FLOW_RETURN ||
	    (from->flow == FLOW_CONDITIONAL && to == from->next))
		return;
	while (edge && edge->to != to)
		edge = edge->next;
	if (!edge) {
		edge = calloc(1, sizeof(*edge));
		assert(edge);
		*edge = (struct edge){.to = to, .next = from->edges};
		from->edges = edge;
	}
	edge->count++;
}

static bool is_entry(uint64_t address, unsigned stub_count)
{
	uint64_t offset = address - options.stubs;

	return address == options.system_call ||
	       (offset < stub_count * STUB_SIZE && offset % STUB_SIZE == 0);
}

static bool starts_trap(uint64_t address)
{
	return is_kernel(address) && (!is_kernel(last->address) || address == options.nmi ||
				      is_entry(address, STUB_COUNT));
}

static void note_jump(const struct instruction *done)
{
	if (done->flow == FLOW_JUMP && !done->target && !is_kernel(done->address))
		stack_jump();
}

/*
 * `before` is the last instruction that this thread ran. It runs again after a fault, or in a rep.
 */
static void arrive(struct instruction *before, struct instruction *now)
{
	if (before == now && before->target != now->address)
		return;
	count_edge(before, now->address);
	now->count++;
	now->nmi_count += sampled_in != NULL;
}

/* `pending` is a trap that has just returned, to an instruction that has not run yet. */
static void enter_trap(struct instruction *entry, struct trap *pending)
{
	struct trap *trap = pending ? pending : calloc(1, sizeof(*trap));

	assert(trap);
	if (!pending)
		*trap = (struct trap){last, last->flow == FLOW_SYSTEM_CALL ? last->next : 0};
	stack_trap(trap, entry->address == options.system_call);
	if (entry->address == options.nmi)
		sampled_in = trap;
	if (entry->address == options.nmi || (!options.nmi && !trap->address))
		stack_sample();
	arrive(&nowhere, entry);
}

/*
 * An NMI of the program may be turned into an ordinary trap, by an IRET that stays in the kernel.
 */
static struct trap *leave_trap(const struct instruction *now)
{
	struct trap *trap = stack_resume();

	if (!trap)
		return NULL;
	if (!is_kernel(trap->last->address) && is_kernel(now->address) &&
	    !starts_trap(now->address)) {
		sampled_in = NULL;
		stack_trap(trap, false);
		return NULL;
	}
	if (trap == sampled_in) {
		sampled_in = NULL;
		if (is_entry(now->address, EXCEPTION_COUNT)) {
			stack_sample_was_at(now->address, now->address == options.system_call);
			return trap;
		}
	}
	if (options.restorer && trap->last->address == options.restorer + SIGRETURN_SYSCALL)
		return stack_resume();
	return trap;
}

static void resume(struct trap *trap, struct instruction *now)
{
	const struct instruction *before = trap ? trap->last : &nowhere;

	if (trap && now->address == options.handler) {
		stack_signal(trap);
		trap = NULL;
	} else if (before->flow == FLOW_SYSTEM_CALL && now->address != before->next &&
		   now->address != before->address) {
		stack_clear();
	}
	if (trap)
		trap->address = now->address;
	arrive(trap ? trap->last : &nowhere, now);
}

void flow_step(struct instruction *now)
{
	bool returned = last->flow == FLOW_TRAP_RETURN ||
			(is_kernel(last->address) && !is_kernel(now->address));

	started |= is_kernel(now->address);
	if (!started)
		return;
	note_jump(last);

	struct trap *trap = returned ? leave_trap(now) : NULL;
	if (starts_trap(now->address))
		enter_trap(now, trap);
	else if (returned)
		resume(trap, now);
	else
		arrive(last, now);
	last = now;
	awaits_stack = now->flow == FLOW_CALL || now->flow == FLOW_RETURN;
}

void flow_use_stack(uint64_t slot)
{
	if (!awaits_stack)
		return;
	awaits_stack = false;
	if (last->flow == FLOW_CALL)
		stack_call(slot, last->next);
	else
		stack_return(slot);
}
