/* Makes rules from the frame sizes of Go's functions, and follows their stack switches. */
#include "tools/unwind/go.h"

#include "tools/lib/array.h"
#include "tools/unwind/decode.h"

#define MAX_FRAME GIB

/* The functions that need more than their frame sizes. Other stack switches end a chain. */
static const struct role {
	const char *name;
	uint8_t kind;     /* on the stack that the function was called on */
	uint8_t switched; /* on the stack that it switches to */
} roles[] = {
	{"runtime.systemstack", UNWIND_REGISTER, UNWIND_GO_CALL},
	{"runtime.asmcgocall", UNWIND_REGISTER, UNWIND_GO_CALL},
	{"runtime.morestack", UNWIND_REGISTER, UNWIND_GO_YIELD},
	{"runtime.mcall", UNWIND_REGISTER, UNWIND_GO_YIELD},
	{"runtime.nanotime1", UNWIND_REGISTER, UNWIND_GO_VDSO},
	{"time.now", UNWIND_REGISTER, UNWIND_GO_VDSO},
	{"runtime.clone", UNWIND_REGISTER, UNWIND_OUTERMOST},
	{"runtime.execute", UNWIND_GO_DISPATCH, UNWIND_UNSUPPORTED},
	{"runtime.coroswitch_m", UNWIND_GO_DISPATCH, UNWIND_UNSUPPORTED},
	{"runtime.asyncPreempt", UNWIND_INJECTED, UNWIND_UNSUPPORTED},
	{"runtime.sigpanic", UNWIND_INJECTED, UNWIND_UNSUPPORTED},
	/* It lays out its frame on the goroutine's stack as if it had been called there. */
	{"runtime.cgocallback", UNWIND_REGISTER, UNWIND_REGISTER},
	/* Go marks it as a top frame, but the walk can go on through the signal frame. */
	{"runtime.sigtramp", UNWIND_REGISTER, UNWIND_UNSUPPORTED},
};

/* What is known at an instruction of a function that writes RSP. */
struct switcher {
	struct role role;
	struct go_layout layout;
	bool is_switched;
	int32_t m_vdso_sp; /* the field of runtime.m in which the CFA is kept during a vDSO call */
};

static struct role role_of(const struct go_function *function)
{
	for (size_t i = 0; i < COUNT_OF(roles); i++)
		if (!strcmp(function->name, roles[i].name))
			return roles[i];
	return (struct role){.kind = function->flags & GO_TOP_FRAME ? UNWIND_OUTERMOST
								    : UNWIND_REGISTER,
			     .switched = UNWIND_UNSUPPORTED};
}

/* The runtime's assembly keeps the thread's runtime.m in RBX. */
static bool is_field_of_m(const ZydisDecodedOperand *operand)
{
	return operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
	       operand->mem.base == ZYDIS_REGISTER_RBX;
}

static int16_t short_or_zero(int64_t value)
{
	return (int16_t)(value == (int16_t)value ? value : 0);
}

/*
 * The function systemstack loads the goroutine through FS, in a PIE after it has put the offset in
 * a register. The last field of runtime.m that it compares the goroutine with is curg.
 */
static struct go_layout read_layout(struct cursor code)
{
	struct go_layout layout = {0};
	struct decoded next;

	for (int64_t constant = 0; decode(&code, &next) && !ends_path(&next.is);) {
		const ZydisDecodedOperand *source = &next.operands[1];

		if (next.is.operand_count_visible != 2)
			continue;
		if (source->type == ZYDIS_OPERAND_TYPE_MEMORY &&
		    source->mem.segment == ZYDIS_REGISTER_FS)
			layout.tls_g =
				short_or_zero(source->mem.base ? constant : source->mem.disp.value);
		if (next.is.mnemonic == ZYDIS_MNEMONIC_CMP && is_field_of_m(source))
			layout.m_curg = short_or_zero(source->mem.disp.value);
		constant = source->type == ZYDIS_OPERAND_TYPE_IMMEDIATE ? source->imm.value.s : 0;
		if (layout.m_curg && is_register(next.operands, ZYDIS_REGISTER_RSP))
			break;
	}
	return layout;
}

struct go_layout go_find_layout(const struct go_function *functions)
{
	for (size_t i = 0; i < arrlenu(functions); i++)
		if ((functions[i].flags & GO_WRITES_SP) &&
		    !strcmp(functions[i].name, "runtime.systemstack"))
			return read_layout(functions[i].code);
	return (struct go_layout){0};
}

static struct unwind_rule rule_of(const struct switcher *switcher, uint32_t frame_size)
{
	struct unwind_rule rule = rule_for_depth((int32_t)min_u64(frame_size, MAX_FRAME) + WORD);

	rule.kind = switcher->is_switched ? switcher->role.switched : switcher->role.kind;
	if (rule.kind == UNWIND_GO_CALL || rule.kind == UNWIND_GO_YIELD) {
		rule.go.tls_g = switcher->layout.tls_g;
		rule.go.m_curg = switcher->layout.m_curg;
		if (!rule.go.tls_g || !rule.go.m_curg)
			rule.kind = UNWIND_UNSUPPORTED;
	} else if (rule.kind == UNWIND_GO_VDSO) {
		rule.base = UNWIND_RBX;
		rule.offset = switcher->m_vdso_sp;
	}
	return rule;
}

/*
 * A write to RSP that leaves the frame size unchanged switches stacks, and the next move to RSP
 * switches back. Only asmcgocall switches again, on the path that has no goroutine to return to.
 */
static void follow(struct switcher *switcher, const struct decoded *done, bool resizes_frame)
{
	bool is_move = done->is.mnemonic == ZYDIS_MNEMONIC_MOV;

	if (is_move && !switcher->is_switched && is_field_of_m(done->operands))
		switcher->m_vdso_sp = (int32_t)done->operands->mem.disp.value;
	if (resizes_frame || !writes_rsp(done))
		return;
	if (is_move && switcher->is_switched) {
		switcher->is_switched = false;
		if (switcher->role.switched != UNWIND_REGISTER)
			switcher->role.switched = UNWIND_UNSUPPORTED;
	} else {
		switcher->is_switched = true;
	}
}

static void add_switching_range(struct rows *rows, struct switcher *switcher, uint64_t start,
				struct cursor code, uint32_t frame_size)
{
	for (struct decoded next; decode(&code, &next); start += next.is.length) {
		struct unwind_rule rule = rule_of(switcher, frame_size);

		rows_add(rows, start, start + next.is.length, &rule);
		follow(switcher, &next, !cursor_has_more(&code));
	}
}

void go_add_rows(struct rows *rows, const struct go_function *function, struct go_layout layout,
		 uint64_t end)
{
	struct switcher switcher = {.role = role_of(function), .layout = layout};
	struct cursor sizes = function->sizes, code = function->code;
	uint64_t start = function->start;
	struct unwind_rule at_entry = rule_for_depth(WORD);

	/* Older runtimes give its first byte as a return address, so the walk looks before it. */
	if (!strcmp(function->name, "runtime.systemstack_switch"))
		rows_add(rows, start - 1, start, &at_entry);
	for (struct go_range range = GO_BEFORE_RANGES;
	     start < end && go_next_range(&sizes, &range);) {
		uint64_t range_end = min_u64(function->start + range.end, end);
		struct cursor range_code = cursor_take(&code, range_end - start);
		struct unwind_rule rule = rule_of(&switcher, range.size);

		if ((function->flags & GO_WRITES_SP) && switcher.role.kind != UNWIND_OUTERMOST)
			add_switching_range(rows, &switcher, start, range_code, range.size);
		else
			rows_add(rows, start, range_end, &rule);
		start = range_end;
	}
}
