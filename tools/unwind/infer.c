/* Infers rules by following every path through a function's instructions. */
#include "tools/unwind/infer.h"

#include "tools/lib/array.h"
#include "tools/unwind/stack.h"

#define FUNCTION_ALIGNMENT 16
#define STACK_ALIGNMENT    16

enum mark {
	MARK_NONE,
	MARK_START,    /* of a function that is still to be followed */
	MARK_GIVEN_UP, /* an instruction whose function got no rules, or the start of a cold part */
	MARK_FOLLOWED,
};

/* There is one site for each byte of the gap. */
struct site {
	uint8_t mark, size;
	uint32_t rule; /* an index into the tracer's rules */
};

struct code_path {
	uint64_t at; /* like all positions here, an offset into the gap */
	struct stack_state stack;
};

struct tracer {
	struct cursor code;
	struct site *sites;
	struct unwind_rule *rules;
	struct seed *functions; /* still to be followed */
	struct stack_state
		at_switch; /* at an indirect jump; if there is a choice, one with a frame */

	/* These describe the function that is being followed. */
	struct code_path *paths;
	uint64_t *trail;
	bool is_confirmed;  /* by a return, or by meeting code that has been followed */
	bool is_misaligned; /* at a call to compiled code */
	uint32_t first_rule;
};

static bool decode_at(const struct tracer *tracer, uint64_t at, struct decoded *next)
{
	struct cursor code = tracer->code;

	cursor_take(&code, at);
	return decode(&code, next);
}

static bool agree(struct unwind_rule a, struct unwind_rule b)
{
	a.rbx = b.rbx;
	return !memcmp(&a, &b, sizeof(a));
}

/* Whether a path may go on into code that has a mark. */
static bool meet(struct tracer *tracer, const struct code_path *path)
{
	const struct site *site = &tracer->sites[path->at];

	if (site->mark == MARK_GIVEN_UP)
		return true;
	tracer->is_confirmed |= site->mark == MARK_START || site->rule < tracer->first_rule;
	if (site->mark == MARK_START)
		return stack_is_empty(&path->stack);
	return agree(tracer->rules[site->rule], stack_rule(&path->stack));
}

static void visit(struct tracer *tracer, const struct code_path *path, uint8_t size)
{
	struct unwind_rule rule = stack_rule(&path->stack);

	if (arrlenu(tracer->rules) == tracer->first_rule ||
	    memcmp(&rule, &arrlast(tracer->rules), sizeof(rule)) != 0)
		arrput(tracer->rules, rule);
	tracer->sites[path->at] =
		(struct site){MARK_FOLLOWED, size, (uint32_t)arrlenu(tracer->rules) - 1};
	arrput(tracer->trail, path->at);
}

static void note_branch(struct tracer *tracer, const struct decoded *done,
			const struct code_path *next)
{
	uint64_t target = next->at + done->is.raw.imm[0].value.u;

	if (done->is.mnemonic == ZYDIS_MNEMONIC_CALL && target >= cursor_size(tracer->code))
		tracer->is_misaligned |= next->stack.rsp.origin == ORIGIN_CFA &&
					 next->stack.rsp.depth % STACK_ALIGNMENT;
	else if (done->is.mnemonic == ZYDIS_MNEMONIC_CALL && done->is.raw.imm[0].is_relative)
		arrput(tracer->functions, ((struct seed){.start = target}));
	else if (done->is.raw.imm[0].is_relative)
		arrput(tracer->paths, ((struct code_path){target, next->stack}));
	else if (done->is.mnemonic == ZYDIS_MNEMONIC_JMP &&
		 (!stack_is_empty(&next->stack) || !tracer->at_switch.rsp.origin))
		tracer->at_switch = next->stack;
	tracer->is_confirmed |= done->is.mnemonic == ZYDIS_MNEMONIC_RET;
}

/* After a call that never returns comes padding, or code that other paths lead to. */
static bool follow(struct tracer *tracer, struct code_path path)
{
	struct decoded done;

	for (bool after_call = false; decode_at(tracer, path.at, &done);) {
		if (tracer->sites[path.at].mark)
			return after_call || meet(tracer, &path);
		visit(tracer, &path, done.is.length);
		if (!stack_apply(&path.stack, &done))
			return false;
		path.at += done.is.length;
		note_branch(tracer, &done, &path);
		if (ends_path(&done.is))
			break;
		after_call = done.is.mnemonic == ZYDIS_MNEMONIC_CALL ||
			     (after_call && is_padding(&done.is));
	}
	return true;
}

static bool follow_all(struct tracer *tracer, struct code_path first)
{
	bool sound = follow(tracer, first);

	while (sound && arrlen(tracer->paths))
		sound = follow(tracer, arrpop(tracer->paths));
	arrfree(tracer->paths);
	return sound;
}

/* In a function with a jump table, code that no direct branch reaches is a case or padding. */
static bool follow_cases(struct tracer *tracer, struct seed function)
{
	struct decoded next;

	for (uint64_t at = function.start;
	     at - function.start < function.size && decode_at(tracer, at, &next);
	     at += next.is.length)
		if (!is_padding(&next.is) && !tracer->sites[at].mark &&
		    !follow_all(tracer, (struct code_path){at, tracer->at_switch}))
			return false;
	return true;
}

static void begin_function(struct tracer *tracer)
{
	arrfree(tracer->trail);
	tracer->is_confirmed = tracer->is_misaligned = false;
	tracer->first_rule = (uint32_t)arrlenu(tracer->rules);
}

static void give_up(struct tracer *tracer, enum mark mark)
{
	ARRAY_FOREACH(at, tracer->trail)
		tracer->sites[*at].mark = (uint8_t)mark;
}

static void trace_function(struct tracer *tracer, struct seed function)
{
	if (function.start >= cursor_size(tracer->code) ||
	    tracer->sites[function.start].mark > MARK_START)
		return;
	begin_function(tracer);
	tracer->sites[function.start].mark = MARK_NONE;
	tracer->at_switch = (struct stack_state){0};
	if (!follow_all(tracer, (struct code_path){function.start, STACK_AT_ENTRY}) ||
	    (tracer->at_switch.rsp.origin && !follow_cases(tracer, function)))
		give_up(tracer, MARK_GIVEN_UP);
}

static void trace_functions(struct tracer *tracer)
{
	struct stack_state at_switch = tracer->at_switch;

	for (size_t i = 0; i < arrlenu(tracer->functions); i++)
		trace_function(tracer, tracer->functions[i]);
	arrfree(tracer->functions);
	tracer->at_switch = at_switch;
}

/* Follows the code at `at` with this stack, and returns false if the code contradicts it. */
static bool guess(struct tracer *tracer, uint64_t at, struct stack_state stack)
{
	struct stack_state before = tracer->at_switch;

	begin_function(tracer);
	tracer->at_switch = (struct stack_state){0};
	bool sound = follow_all(tracer, (struct code_path){at, stack});

	if (!sound || !tracer->at_switch.rsp.origin || stack_is_empty(&tracer->at_switch))
		tracer->at_switch = before;
	return sound;
}

/*
 * Tries the code as a new function, and then as a case of the last jump table. Its rules are kept
 * only if the code confirms the guess.
 */
static void trace_unnamed(struct tracer *tracer, uint64_t at)
{
	bool sound = guess(tracer, at, STACK_AT_ENTRY);

	if (!sound && tracer->at_switch.rsp.origin) {
		give_up(tracer, MARK_NONE);
		sound = guess(tracer, at, tracer->at_switch);
	}
	if (!sound || !tracer->is_confirmed || tracer->is_misaligned) {
		give_up(tracer, MARK_GIVEN_UP);
		arrfree(tracer->functions);
	}
	trace_functions(tracer);
}

/* Looks for unnamed functions in the bytes that no path has reached, among padding and data. */
static void search(struct tracer *tracer, uint64_t at, uint64_t end)
{
	struct decoded next;

	while (at < end) {
		const struct site *site = &tracer->sites[at];

		if (site->mark && site->size)
			at += site->size;
		else if (!tracer->code.at[at])
			at++;
		else if (!decode_at(tracer, at, &next))
			at = align_up(at + 1, FUNCTION_ALIGNMENT);
		else if (site->mark || is_padding(&next.is))
			at += next.is.length;
		else
			trace_unnamed(tracer, at);
	}
}

static void add_rows(struct rows *rows, const struct tracer *tracer, uint64_t start)
{
	for (uint64_t at = 0, end; at < cursor_size(tracer->code); at = end) {
		const struct site *first = &tracer->sites[at];

		for (end = at; end < cursor_size(tracer->code) &&
			       tracer->sites[end].mark == MARK_FOLLOWED &&
			       tracer->sites[end].rule == first->rule;)
			end += tracer->sites[end].size;
		if (end > at)
			rows_add(rows, start + at, start + end, &tracer->rules[first->rule]);
		else
			end++;
	}
}

void infer_add_rows(struct rows *rows, const struct gap *gap)
{
	struct tracer tracer = {.code = gap->code,
				.sites = allocate(cursor_size(gap->code) + 1, sizeof(struct site))};

	/* Marking the starts first keeps one function from running on into the next. */
	for (size_t i = 0; i < gap->seed_count; i++) {
		struct seed seed = gap->seeds[i];

		seed.start -= gap->start;
		if (seed.start < cursor_size(gap->code))
			tracer.sites[seed.start].mark = seed.is_cold ? MARK_GIVEN_UP : MARK_START;
		arrput(tracer.functions, seed);
	}
	trace_functions(&tracer);
	if (gap->search_start < gap->search_end)
		search(&tracer, gap->search_start - gap->start,
		       min_u64(gap->search_end - gap->start, cursor_size(gap->code)));
	add_rows(rows, &tracer, gap->start);
	free(tracer.sites);
	arrfree(tracer.rules);
	arrfree(tracer.trail);
}
