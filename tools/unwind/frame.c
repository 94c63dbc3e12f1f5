/* Turns the state of a CFA program into rules for the kernel's stack walk. */
#include "tools/unwind/frame.h"

#include "tools/unwind/stubs.h"

#define PLT_ENTRY    16
#define UCONTEXT_RSP 160 /* where Linux's ucontext keeps the interrupted stack pointer */
#define MAX_PLT      (16 * MIB)

static const struct unwind_rule unsupported = {.kind = UNWIND_UNSUPPORTED};

static bool fits_32(int64_t value)
{
	return value == (int32_t)value;
}

static int16_t locate(const struct unwind_rule *rule, struct register_rule saved)
{
	bool on_rsp = rule->kind == UNWIND_REGISTER && rule->base == UNWIND_RSP;

	switch (saved.kind) {
	case SAVED_SAME:
		return UNWIND_UNCHANGED;
	case SAVED_AT_RBP:
		return on_rsp ? UNWIND_UNCHANGED : UNWIND_AT_RBP;
	case SAVED_PUSHED:
	case SAVED_RED_ZONE:
		if (saved.value >= 0 || saved.value < INT16_MIN)
			return UNWIND_LOST;
		/*
		 * A slot below RSP has been popped, which compilers do not describe. The register
		 * holds the value again, and an interrupt may overwrite the slot.
		 */
		if (saved.kind == SAVED_PUSHED && on_rsp && -saved.value > rule->offset)
			return UNWIND_UNCHANGED;
		return (int16_t)saved.value;
	default:
		return UNWIND_LOST;
	}
}

/* Understands `register + offset`, with or without a dereference and a constant after it. */
static struct unwind_rule cfa_of_expression(struct cursor code)
{
	uint64_t base = cursor_fixed(&code, 1) - DW_OP_breg0;
	int64_t offset = (int64_t)cursor_leb(&code, true);
	uint8_t kind = UNWIND_REGISTER;
	uint64_t addend = 0;

	if (cursor_has_more(&code)) {
		kind = UNWIND_INDIRECT;
		if (cursor_fixed(&code, 1) != DW_OP_deref)
			return unsupported;
	}
	if (cursor_has_more(&code)) {
		if (cursor_fixed(&code, 1) != DW_OP_plus_uconst)
			return unsupported;
		addend = cursor_leb(&code, false);
	}
	if (code.bad || code.at != code.end || base >= UNWIND_REGISTERS || !fits_32(offset) ||
	    addend > INT32_MAX)
		return unsupported;
	return (struct unwind_rule){.kind = kind,
				    .base = (uint8_t)base,
				    .offset = (int32_t)offset,
				    .addend = (int32_t)addend};
}

static struct unwind_rule cfa_of(const struct cfa_state *frame)
{
	if (frame->expression.at)
		return cfa_of_expression(frame->expression);
	if (frame->base >= UNWIND_REGISTERS || !fits_32(frame->offset))
		return unsupported;
	return (struct unwind_rule){.kind = UNWIND_REGISTER,
				    .base = (uint8_t)frame->base,
				    .offset = (int32_t)frame->offset};
}

static bool is_on_stack(struct register_rule saved)
{
	return saved.kind == SAVED_PUSHED || saved.kind == SAVED_RED_ZONE;
}

static struct unwind_rule rule_of(const struct cfa_state *frame)
{
	struct unwind_rule rule = cfa_of(frame);

	if (frame->rip.kind == SAVED_UNDEFINED)
		return (struct unwind_rule){.kind = UNWIND_OUTERMOST};
	if (rule.kind == UNWIND_INDIRECT && rule.base == UNWIND_RSP &&
	    rule.offset == UCONTEXT_RSP && frame->rip.kind == SAVED_OTHER)
		return (struct unwind_rule){.kind = UNWIND_SIGNAL};
	if (rule.kind == UNWIND_UNSUPPORTED || is_on_stack(frame->rsp) ||
	    frame->rsp.kind == SAVED_REGISTER || frame->rsp.kind == SAVED_OTHER)
		return unsupported;

	if (is_on_stack(frame->rip) && frame->rip.value == -WORD)
		rule.return_in = UNWIND_RETURN_ON_STACK;
	else if (frame->rip.kind == SAVED_REGISTER && (uint64_t)frame->rip.value < UNWIND_REGISTERS)
		rule.return_in = (uint8_t)frame->rip.value;
	else
		return unsupported;
	rule.rbp = locate(&rule, frame->rbp);
	rule.rbx = locate(&rule, frame->rbx);
	return rule;
}

/*
 * GNU ld describes every PLT entry with one expression: RSP + 8, and 8 more from some byte of each
 * 16 onwards. Returns that byte's offset, or 0 for any other expression.
 */
static unsigned plt_push_end(struct cursor code)
{
	static const uint8_t head[] = {DW_OP_breg7, WORD, DW_OP_breg16, 0, DW_OP_lit15, DW_OP_and};
	static const uint8_t tail[] = {DW_OP_ge, DW_OP_lit3, DW_OP_shl, DW_OP_plus};

	if (!code.at || code.end - code.at != sizeof(head) + 1 + sizeof(tail) ||
	    memcmp(code.at, head, sizeof(head)) != 0 ||
	    memcmp(code.end - sizeof(tail), tail, sizeof(tail)) != 0)
		return 0;
	unsigned offset = code.at[sizeof(head)] - (unsigned)DW_OP_lit0;
	return offset < PLT_ENTRY ? offset : 0;
}

static void add_plt_rows(struct rows *rows, unsigned push_end, uint64_t start, uint64_t end)
{
	struct unwind_rule before = rule_for_depth(WORD), after = rule_for_depth(2 * WORD);

	for (uint64_t done = 0; done < end - start; done += PLT_ENTRY) {
		uint64_t entry = align_down(start, PLT_ENTRY) + done;

		rows_add(rows, max_u64(entry, start), min_u64(entry + push_end, end), &before);
		rows_add(rows, entry + push_end, min_u64(entry + PLT_ENTRY, end), &after);
	}
}

void frame_add_rows(struct rows *rows, const struct cfa_state *frame, uint64_t start,
		    struct cursor code)
{
	uint64_t end = start + cursor_size(code);
	unsigned push_end = plt_push_end(frame->expression);

	if (push_end && end - start <= MAX_PLT) {
		add_plt_rows(rows, push_end, start, end);
		return;
	}
	struct unwind_rule rule = rule_of(frame);

	/* In a function that realigns the stack, GCC's rule for RBP outlasts the pop of RBP. */
	if (rule.kind == UNWIND_REGISTER && rule.rbp == UNWIND_AT_RBP) {
		rows_add(rows, start, start + stubs_size_to_pop(code), &rule);
		rule.rbp = rule.rbx = UNWIND_UNCHANGED;
	}
	rows_add(rows, start, end, &rule);
}
