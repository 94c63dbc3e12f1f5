/* One step of a stack walk, by any rule. */
#include "kernel/profile/unwind_go.h"
#include "kernel/profile/walk.h"

#define SAVED_RIP      UNWIND_REGISTERS
#define LOST_VALUE     1 /* no stack lies here */
#define UCONTEXT_GREGS 40
#define IN_TRAP(name)  (offsetof(struct trap_frame, name) / sizeof(uint64_t))

const uint8_t walk_trap_layout[SAVED_RIP + 1] = {
	IN_TRAP(rax), IN_TRAP(rdx), IN_TRAP(rcx), IN_TRAP(rbx), IN_TRAP(rsi), IN_TRAP(rdi),
	IN_TRAP(rbp), IN_TRAP(rsp), IN_TRAP(r8),  IN_TRAP(r9),  IN_TRAP(r10), IN_TRAP(r11),
	IN_TRAP(r12), IN_TRAP(r13), IN_TRAP(r14), IN_TRAP(r15), IN_TRAP(rip),
};

/* Linux's struct sigcontext: R8 to R15, RDI, RSI, RBP, RBX, RDX, RAX, RCX, RSP, RIP. */
static const uint8_t signal_layout[SAVED_RIP + 1] = {13, 12, 14, 11, 9, 8, 10, 15, 0,
						     1,  2,  3,  4,  5, 6, 7,  16};

#define FRAME_RULE(base_register, size, saved_rbp)                                         \
	{                                                                                  \
		.kind = UNWIND_REGISTER, .base = (base_register),                          \
		.return_in = UNWIND_RETURN_ON_STACK, .offset = (size), .rbp = (saved_rbp), \
		.rbx = UNWIND_LOST                                                         \
	}

static const struct unwind_rule in_body = FRAME_RULE(UNWIND_RBP, 16, -16);
static const struct unwind_rule after_push = FRAME_RULE(UNWIND_RSP, 16, -16);
static const struct unwind_rule without_frame = FRAME_RULE(UNWIND_RSP, 8, UNWIND_UNCHANGED);

/* Instructions of prologues and epilogues, at which RBP still or again holds the caller's frame. */
static const struct {
	const char *bytes;
	const struct unwind_rule *rule;
} edges[] = {
	{"\x55", &without_frame},                 /* push rbp */
	{"\xf3\x0f\x1e\xfa\x55", &without_frame}, /* endbr64 before it */
	{"\x48\x89\xe5", &after_push},            /* mov rbp, rsp */
	{"\x48\x8b\xec", &after_push},            /* the same, encoded the other way */
	{"\xc3", &without_frame},                 /* ret */
	{"\xf3\xc3", &without_frame},             /* rep ret */
	{"\xc2", &without_frame},                 /* ret n */
};

static uint64_t search_windows(const struct unwinder *unwinder, uint64_t address, size_t size)
{
	for (const struct unwind_window *window = unwinder->windows;
	     window < unwinder->windows + UNWIND_WINDOWS; window++) {
		uint64_t end = window->end;

		if (address >= window->start && address < end && size <= end - address)
			return end;
	}
	return 0;
}

uint64_t walk_window_end(struct unwinder *unwinder, uint64_t address, size_t size)
{
	uint64_t end = search_windows(unwinder, address, size);

	if (!end && unwinder->open_window && unwinder->open_window(unwinder, address))
		return search_windows(unwinder, address, size);
	return end;
}

static bool load(const struct walk *walk, uint64_t address, uint64_t *value)
{
	if (!walk_window_end(walk->unwinder, address, sizeof(*value)))
		return false;
	*value = *(const stack_word *)address;
	return true;
}

/* Returns the caller's RBP or RBX. Failing to read one matters only if a later rule needs it. */
static uint64_t restore(const struct walk *walk, int16_t location, uint64_t cfa, uint64_t value)
{
	uint64_t address =
		location == UNWIND_AT_RBP ? walk->at.rbp : cfa + (uint64_t)(int64_t)location;

	if (location == UNWIND_UNCHANGED ||
	    (location != UNWIND_LOST && load(walk, address, &value)))
		return value;
	return LOST_VALUE;
}

static bool code_starts_with(const struct unwinder *unwinder, uint64_t address, const char *bytes)
{
	for (; *bytes; bytes++, address++) {
		const uint8_t *code = unwinder->find_code(unwinder, address);

		if (!code || *code != (uint8_t)*bytes)
			return false;
	}
	return true;
}

/* Only an interrupted frame can be in a prologue or epilogue; the others are at calls. */
static const struct unwind_rule *guess_rule(const struct walk *walk)
{
	if (walk->saved_known != walk->at.out || !walk->unwinder->find_code)
		return &in_body;

	uint64_t address = walk->saved[walk->layout[SAVED_RIP]];
	const uint8_t *first = walk->unwinder->find_code(walk->unwinder, address);

	for (size_t i = 0; first && i < COUNT_OF(edges); i++)
		if (*first == (uint8_t)edges[i].bytes[0] &&
		    code_starts_with(walk->unwinder, address, edges[i].bytes))
			return edges[i].rule;
	return &in_body;
}

static unsigned read_register(const struct walk *walk, uint8_t name, uint64_t *value)
{
	if (name == UNWIND_RSP)
		*value = walk->at.sp;
	else if (name == UNWIND_RBP)
		*value = walk->at.rbp;
	else if (name < UNWIND_REGISTERS && walk->saved_known == walk->at.out)
		*value = walk->saved[walk->layout[name]];
	else if (name != UNWIND_RBX)
		return CHAIN_BAD_RULE;
	else if (walk->rbx_known == walk->at.out)
		*value = walk->rbx;
	else
		return WALK_RESTART;
	return WALK_GOES_ON;
}

static unsigned step_over_signal(struct walk *walk)
{
	uint64_t registers = walk->at.sp + UCONTEXT_GREGS;

	if (!walk_window_end(walk->unwinder, registers, (SAVED_RIP + 1) * sizeof(uint64_t)))
		return CHAIN_NO_STACK;
	walk->saved = (const stack_word *)registers;
	walk->layout = signal_layout;
	walk->at.frame = walk->saved[signal_layout[SAVED_RIP]] + 1;
	walk->at.sp = walk->saved[signal_layout[UNWIND_RSP]];
	walk->at.rbp = walk->saved[signal_layout[UNWIND_RBP]];
	walk->rbx = walk->saved[signal_layout[UNWIND_RBX]];
	walk->saved_known = walk->rbx_known = walk->at.out + 1;
	return WALK_GOES_ON;
}

static unsigned find_cfa(const struct walk *walk, const struct unwind_rule *rule, uint64_t *cfa)
{
	unsigned status = read_register(walk, rule->base, cfa);

	if (status != WALK_GOES_ON)
		return status;
	*cfa += (uint64_t)(int64_t)rule->offset;
	if (rule->kind == UNWIND_INDIRECT) {
		if (!load(walk, *cfa, cfa))
			return CHAIN_NO_STACK;
		*cfa += (uint64_t)(int64_t)rule->addend;
	}
	return WALK_GOES_ON;
}

static unsigned step_over_call(struct walk *walk, const struct unwind_rule *rule)
{
	uint64_t cfa;
	unsigned status = find_cfa(walk, rule, &cfa);

	if (status != WALK_GOES_ON)
		return status;
	if (rule->return_in != UNWIND_RETURN_ON_STACK)
		status = read_register(walk, rule->return_in, &walk->at.frame);
	else if (cfa <= walk->at.sp || cfa % sizeof(uint64_t))
		status = CHAIN_BAD_FRAME;
	else if (!load(walk, cfa - sizeof(uint64_t), &walk->at.frame))
		status = CHAIN_NO_STACK;
	if (rule->rbx != UNWIND_UNCHANGED || walk->rbx_known == walk->at.out) {
		walk->rbx = restore(walk, rule->rbx, cfa, walk->rbx);
		walk->rbx_known = walk->at.out + 1;
	}
	walk->at.rbp = restore(walk, rule->rbp, cfa, walk->at.rbp);
	walk->at.sp = cfa;
	return status;
}

static unsigned step_over_go_switch(struct walk *walk, const struct unwind_rule *rule)
{
	unsigned status = walk_to_goroutine(walk, rule);

	walk->at.rbp = LOST_VALUE;
	return status == WALK_GOES_ON && rule->kind == UNWIND_GO_CALL ? step_over_call(walk, rule)
								      : status;
}

static unsigned step_over_go_vdso(struct walk *walk, const struct unwind_rule *rule)
{
	uint64_t m;
	unsigned status = read_register(walk, rule->base, &m);

	if (status != WALK_GOES_ON)
		return status;
	walk->at.sp = go_field(walk->unwinder, m, rule->offset) - sizeof(uint64_t);
	return step_over_call(walk, &without_frame);
}

/* The address on the stack is that of the interrupted instruction, not of one after a call. */
static unsigned step_over_injected_call(struct walk *walk, const struct unwind_rule *rule)
{
	unsigned status = step_over_call(walk, rule);

	walk->at.frame++;
	return status;
}

/* The ABI marks the outermost frame with a zero RBP, but a leaf's RBP may be zero by chance. */
static unsigned step_by_rule(struct walk *walk, const struct unwind_rule *rule)
{
	switch (rule->kind) {
	case UNWIND_UNKNOWN:
		if (!walk->at.rbp && walk->saved_known != walk->at.out)
			return CHAIN_COMPLETE;
		return step_over_call(walk, guess_rule(walk));
	case UNWIND_REGISTER:
	case UNWIND_INDIRECT:
		return step_over_call(walk, rule);
	case UNWIND_SIGNAL:
		return step_over_signal(walk);
	case UNWIND_INJECTED:
		return step_over_injected_call(walk, rule);
	case UNWIND_GO_CALL:
	case UNWIND_GO_YIELD:
		return step_over_go_switch(walk, rule);
	case UNWIND_GO_VDSO:
		return step_over_go_vdso(walk, rule);
	case UNWIND_GO_DISPATCH:
		walk->is_dispatching = true;
		return step_over_call(walk, rule);
	case UNWIND_OUTERMOST:
		return CHAIN_COMPLETE;
	default:
		return CHAIN_BAD_RULE;
	}
}

unsigned walk_step(struct walk *walk, const struct unwind_rule *rule)
{
	*walk->at.out = walk->at.frame;

	unsigned status = step_by_rule(walk, rule);

	walk->at.rbp_known = ++walk->at.out;
	return status;
}
