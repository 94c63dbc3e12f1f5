/*
 * The oracle: a QEMU plugin that watches every instruction of a one-CPU machine. It knows the true
 * call stack from the calls and returns that ran, and reads no call-frame information.
 *
 * Options, with addresses in hexadecimal:
 *	out=FILE	where the results go
 *	nmi=ADDRESS	the kernel's NMI entry. Without it, as under Linux, only user code below
 *			4 GiB is watched, and each trap from there counts as a sample.
 *	stubs=ADDRESS, syscall=ADDRESS	with `nmi`, its other entries; stubs are 16 bytes each
 *	handler=ADDRESS, restorer=ADDRESS	a signal handler, and where it returns to
 *	context=ADDRESS	where a new coroutine returns to
 *
 * Lines of the results:
 *	chain ADDRESS...	for each sample in turn, with frames as in common/sample.h
 *	count ADDRESS N M	an instruction ran N times, M of them for an NMI
 *	edge FROM TO N		a jump, call or return was taken N times
 */
#pragma once

#include <stdio.h>

#include "common/base.h"

enum flow {
	FLOW_ONWARD,
	FLOW_CONDITIONAL,
	FLOW_JUMP,
	FLOW_CALL,
	FLOW_RETURN,
	FLOW_SYSTEM_CALL,
	FLOW_TRAP_RETURN,
};

struct instruction {
	uint64_t address, next;
	uint64_t target; /* of a direct branch, or 0 */
	enum flow flow;
	uint64_t count, nmi_count;
	struct edge *edges;
	struct instruction *older;
};

struct edge {
	uint64_t to, count;
	struct edge *next;
};

struct options {
	uint64_t nmi, stubs, system_call, handler, restorer, context;
};

extern struct options options;

static inline bool is_kernel(uint64_t address)
{
	return (int64_t)address < 0;
}

/* Before each instruction, and when a call or return uses the stack word at `slot`. */
void flow_step(struct instruction *now);
void flow_use_stack(uint64_t slot);

/* Where a trap struck. Only the return from it shows that. */
struct trap {
	struct instruction *last; /* to run before it */
	uint64_t address;
};

void stack_call(uint64_t slot, uint64_t return_address);
void stack_return(uint64_t slot);

/* An indirect jump may have left functions, as longjmp does. The next call or return will tell. */
void stack_jump(void);

void stack_trap(struct trap *trap, bool is_system_call);
void stack_signal(struct trap *trap);

/* Pops all up to the innermost trap or signal and returns that, or NULL on a new thread's stack. */
struct trap *stack_resume(void);

/* A new program starts. */
void stack_clear(void);

void stack_sample(void);

/* The last sample struck between a trap and the first instruction of its entry. */
void stack_sample_was_at(uint64_t entry, bool is_system_call);

void stack_print_samples(FILE *out);
