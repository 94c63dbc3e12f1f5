/* Tells branches, traps, signals and returns from them apart, by which instruction runs next. */
#include <assert.h>
#include <stdlib.h>

#include "tests/oracle/oracle.h"

#define SIGRETURN_SYSCALL 7 /* its offset in the restorer */

static struct instruction nowhere = {.flow = FLOW_JUMP};
static struct instruction *last = &nowhere;
static bool awaits_stack;       /* `last` is a call or return that has not used the stack yet */
static uint64_t returns_to;     /* if `last` is a return; 0 if unknown */
static struct trap *sampled_in; /* the NMI being handled */
static bool started;            /* the firmware is over */

static bool is_branch(const struct instruction *instruction)
{
	return instruction->flow >= FLOW_CONDITIONAL && instruction->flow <= FLOW_RETURN;
}

static void count_edge(struct instruction *from, uint64_t to)
{
	struct edge *edge = from->edges;

	if (!is_branch(from) || (from->flow == FLOW_CONDITIONAL && to == from->next))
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

/* Whether `last` alone can have led to `address`. */
static bool follows(uint64_t address)
{
	if (is_kernel(address) != is_kernel(last->address))
		return false;
	if (!options.nmi || !is_kernel(address) || address == last->next ||
	    address == last->address)
		return true;
	if (last->flow == FLOW_RETURN)
		return !returns_to || address == returns_to;
	return is_branch(last) && (!last->target || address == last->target);
}

/* `before` is the last instruction that this thread ran; it runs again after a fault, or in a rep.
 */
static void arrive(struct instruction *before, struct instruction *now)
{
	bool again = before == now && before->target != now->address;

	if (!again) {
		count_edge(before, now->address);
		now->count++;
		now->nmi_count += sampled_in != NULL;
	}
	if (before->flow == FLOW_JUMP && !before->target && !is_kernel(before->address))
		stack_jump();
}

/* `pending` is a trap that has just returned, to an instruction that has not run yet. */
static void enter_trap(struct instruction *entry, struct trap *pending)
{
	struct trap *trap = pending ? pending : calloc(1, sizeof(*trap));

	assert(trap);
	if (!pending) {
		trap->last = last;
		trap->address = last->flow == FLOW_SYSTEM_CALL ? last->next : 0;
		if (last->flow == FLOW_JUMP && !last->target && !is_kernel(last->address))
			stack_jump();
	}
	entry->trap_entry = options.nmi;
	stack_trap(trap);
	if (entry->address == options.nmi)
		sampled_in = trap;
	if (entry->address == options.nmi || (!options.nmi && !trap->address))
		stack_sample();
	arrive(&(struct instruction){0}, entry);
}

static struct trap *leave_trap(void)
{
	struct trap *trap = stack_resume();

	if (trap == sampled_in)
		sampled_in = NULL;
	if (trap && options.restorer &&
	    trap->last->address == options.restorer + SIGRETURN_SYSCALL && trap->address)
		return stack_resume();
	return trap;
}

static void resume(struct trap *trap, struct instruction *now)
{
	if (trap && now->address == options.handler) {
		stack_signal(trap);
		trap = NULL;
	}
	if (trap && trap->last->flow == FLOW_SYSTEM_CALL && now->address != trap->last->next &&
	    now->address != trap->last->address)
		stack_clear();
	if (trap)
		trap->address = now->address;
	arrive(trap ? trap->last : &(struct instruction){0}, now);
}

void flow_step(struct instruction *now)
{
	bool returned = last->flow == FLOW_TRAP_RETURN ||
			(is_kernel(last->address) && !is_kernel(now->address));

	started |= is_kernel(now->address);
	if (!started)
		return;
	struct trap *trap = returned ? leave_trap() : NULL;
	if (now->trap_entry || now->address == options.nmi || (!returned && !follows(now->address)))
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
		returns_to = stack_return(slot);
}
