#include "tools/bareprof/unwind/infer.h"

#include "tools/bareprof/unwind/decode.h"
#include "tools/serial-decode/array.h"

#define WORD      8
#define MAX_DEPTH (INT32_MAX / 2)

/* Distances below the CFA, or 0 for none. */
struct state {
	int32_t rsp;   /* 0 once only `frame` is known */
	int32_t frame; /* where RBP points */
	int32_t saved_rbp, saved_rbx;
};

struct visit {
	uint64_t key; /* the instruction's address */
	struct state state;
	uint32_t size; /* 0 if its function was given up */
	bool is_start; /* with no size: a function that is still to be followed */
};

struct tracer {
	struct cursor code;
	uint64_t start;
	struct visit *visits; /* a hash map, in order of first visit */
	struct visit *paths;  /* still to be followed in this function */
	struct seed *functions;
	struct state at_switch; /* at an indirect jump; if there is a choice, one with a frame */
};

static const struct state at_entry = {.rsp = WORD};

static bool is_known(struct state state)
{
	return state.rsp || state.frame;
}

static bool writes(const struct decoded *done, ZydisRegister name)
{
	for (unsigned i = 0; i < done->is.operand_count; i++)
		if (done->operands[i].type == ZYDIS_OPERAND_TYPE_REGISTER &&
		    done->operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE &&
		    ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64,
						     done->operands[i].reg.value) == name)
			return true;
	return false;
}

static void move_rsp(struct state *state, int64_t down)
{
	int64_t depth = state->rsp + down;

	state->rsp = state->rsp && depth >= WORD && depth <= MAX_DEPTH ? (int32_t)depth : 0;
}

static void push(struct state *state, const ZydisDecodedOperand *source)
{
	move_rsp(state, WORD);
	if (is_register(source, ZYDIS_REGISTER_RBP) && !state->saved_rbp)
		state->saved_rbp = state->rsp;
	if (is_register(source, ZYDIS_REGISTER_RBX) && !state->saved_rbx)
		state->saved_rbx = state->rsp;
}

static void pop(struct state *state, ZydisRegister target)
{
	if (target == ZYDIS_REGISTER_RBP && state->rsp == state->saved_rbp)
		state->saved_rbp = state->frame = 0;
	if (target == ZYDIS_REGISTER_RBX && state->rsp == state->saved_rbx)
		state->saved_rbx = 0;
	move_rsp(state, -WORD);
}

static void set_rsp(struct state *state, const struct decoded *done)
{
	const ZydisDecodedOperand *source = &done->operands[1];
	ZydisMnemonic name = done->is.mnemonic;
	bool by_constant = source->type == ZYDIS_OPERAND_TYPE_IMMEDIATE;

	if (by_constant && (name == ZYDIS_MNEMONIC_SUB || name == ZYDIS_MNEMONIC_ADD)) {
		move_rsp(state,
			 name == ZYDIS_MNEMONIC_SUB ? source->imm.value.s : -source->imm.value.s);
	} else if (name == ZYDIS_MNEMONIC_MOV && is_register(source, ZYDIS_REGISTER_RBP)) {
		state->rsp = state->frame;
	} else if (name == ZYDIS_MNEMONIC_LEA && source->mem.base == ZYDIS_REGISTER_RBP &&
		   !source->mem.index) {
		state->rsp = state->frame;
		move_rsp(state, -source->mem.disp.value);
	} else {
		state->rsp = 0;
	}
}

/* Returns false if the CFA or the caller's RBP can no longer be found. */
static bool apply(struct state *state, const struct decoded *done)
{
	const ZydisDecodedOperand *first = done->operands;

	switch (done->is.mnemonic) {
	case ZYDIS_MNEMONIC_CALL:
		return true;
	case ZYDIS_MNEMONIC_RET:
		return state->rsp == WORD;
	case ZYDIS_MNEMONIC_PUSH:
	case ZYDIS_MNEMONIC_PUSHFQ:
		push(state, first);
		break;
	case ZYDIS_MNEMONIC_POP:
	case ZYDIS_MNEMONIC_POPFQ:
		pop(state, first->type == ZYDIS_OPERAND_TYPE_REGISTER ? first->reg.value : 0);
		break;
	case ZYDIS_MNEMONIC_LEAVE:
		state->rsp = state->frame;
		pop(state, ZYDIS_REGISTER_RBP);
		break;
	default:
		if (writes(done, ZYDIS_REGISTER_RSP))
			set_rsp(state, done);
		if (!writes(done, ZYDIS_REGISTER_RBP))
			break;
		bool copies_rsp = done->is.mnemonic == ZYDIS_MNEMONIC_MOV &&
				  is_register(&first[1], ZYDIS_REGISTER_RSP);
		state->frame = copies_rsp ? state->rsp : 0;
		if (!state->saved_rbp)
			return false;
	}
	return is_known(*state);
}

static bool agrees(struct state a, struct state b)
{
	return a.saved_rbp == b.saved_rbp && (a.rsp == b.rsp || (a.frame && a.frame == b.frame));
}

static void note_branch(struct tracer *tracer, const struct decoded *done, struct visit next)
{
	uint64_t target = next.key + done->is.raw.imm[0].value.u;

	if (done->is.mnemonic == ZYDIS_MNEMONIC_CALL && done->is.raw.imm[0].is_relative)
		arrput(tracer->functions, ((struct seed){.start = target}));
	else if (done->is.raw.imm[0].is_relative)
		arrput(tracer->paths, ((struct visit){.key = target, .state = next.state}));
	else if (done->is.mnemonic == ZYDIS_MNEMONIC_JMP &&
		 (next.state.rsp != WORD || !is_known(tracer->at_switch)))
		tracer->at_switch = next.state;
}

/* After a call that never returns comes padding, or code that other paths lead to. */
static bool follow(struct tracer *tracer, struct visit at)
{
	struct cursor code = tracer->code;
	struct decoded done;

	cursor_take(&code, at.key - tracer->start);
	for (bool after_call = false; decode(&code, &done);) {
		const struct visit *known = hmgetp_null(tracer->visits, at.key);

		if (known && !(known->is_start && !known->size && at.is_start))
			return after_call || !(known->size || known->is_start) ||
			       agrees(known->state, at.state);
		at.size = done.is.length;
		hmputs(tracer->visits, at);
		if (!apply(&at.state, &done))
			return false;
		at = (struct visit){.key = at.key + at.size, .state = at.state};
		note_branch(tracer, &done, at);
		if (ends_path(&done))
			break;
		after_call = done.is.mnemonic == ZYDIS_MNEMONIC_CALL ||
			     (after_call && done.is.mnemonic == ZYDIS_MNEMONIC_NOP);
	}
	return true;
}

static bool follow_all(struct tracer *tracer, struct visit first)
{
	bool sound = follow(tracer, first);

	while (sound && arrlen(tracer->paths))
		sound = follow(tracer, arrpop(tracer->paths));
	arrfree(tracer->paths);
	return sound;
}

/* What no direct branch reaches in a function with a jump table is a case, or padding. */
static bool follow_cases(struct tracer *tracer, struct seed function)
{
	struct cursor code = tracer->code;
	struct decoded next;

	cursor_take(&code, function.start - tracer->start);
	for (uint64_t address = function.start;
	     address - function.start < function.size && decode(&code, &next);
	     address += next.is.length)
		if (next.is.mnemonic != ZYDIS_MNEMONIC_NOP && hmgeti(tracer->visits, address) < 0 &&
		    !follow_all(tracer, (struct visit){.key = address, .state = tracer->at_switch}))
			return false;
	return true;
}

static void trace_function(struct tracer *tracer, struct seed function)
{
	size_t first = hmlenu(tracer->visits);
	const struct visit *known = hmgetp_null(tracer->visits, function.start);

	if (known && (known->size || !known->is_start))
		return;
	tracer->at_switch = (struct state){0};
	if (follow_all(tracer, (struct visit){function.start, at_entry, 0, true}) &&
	    (!is_known(tracer->at_switch) || follow_cases(tracer, function)))
		return;
	for (size_t i = first; i < hmlenu(tracer->visits); i++)
		tracer->visits[i].size = 0;
	hmputs(tracer->visits, ((struct visit){.key = function.start, .state = at_entry}));
}

static int16_t slot(int32_t distance)
{
	return (int16_t)(distance > INT16_MAX ? UNWIND_LOST : -distance);
}

static struct unwind_rule rule_of(struct state state)
{
	struct unwind_rule rule = rule_for_depth(state.frame ?: state.rsp);

	rule.base = state.frame ? UNWIND_RBP : UNWIND_RSP;
	rule.rbp = slot(state.saved_rbp);
	rule.rbx = slot(state.saved_rbx);
	return rule;
}

static int compare_visits(const void *a, const void *b)
{
	return compare_u64(((const struct visit *)a)->key, ((const struct visit *)b)->key);
}

void infer_add_rows(struct rows *rows, struct cursor code, uint64_t start, const struct seed *seeds,
		    size_t count)
{
	struct tracer tracer = {.code = code, .start = start};

	/* Marking the starts first keeps one function from running on into the next. */
	for (size_t i = 0; i < count; i++) {
		hmputs(tracer.visits,
		       ((struct visit){seeds[i].start, at_entry, 0, !seeds[i].is_cold}));
		arrput(tracer.functions, seeds[i]);
	}
	for (size_t i = 0; i < arrlenu(tracer.functions); i++)
		trace_function(&tracer, tracer.functions[i]);
	if (tracer.visits)
		qsort(tracer.visits, hmlenu(tracer.visits), sizeof(struct visit), compare_visits);
	for (const struct visit *visit = tracer.visits;
	     visit && visit < tracer.visits + hmlen(tracer.visits); visit++) {
		struct unwind_rule rule = rule_of(visit->state);

		rows_add(rows, visit->key, visit->key + visit->size, &rule);
	}
	hmfree(tracer.visits);
	arrfree(tracer.functions);
}
