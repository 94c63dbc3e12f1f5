/* Finds the instructions that load RSP with another stack. */
#include "tools/unwind/switches.h"

#include "tools/unwind/decode.h"

#define MAX_SWITCHER 1024 /* bytes; longer functions are not searched */
#define LOAD_SIZE    3    /* the REX prefix, opcode and ModR/M byte of a move to RSP */
#define VECTOR_SIZE  16

/*
 * Matches `mov rsp, r/m64`, and `mov r/m64, r64` with RSP as the r/m operand. It has no branches,
 * so that the compiler can test a whole vector of positions at once.
 */
static inline uint8_t is_load_of_rsp(const uint8_t *at)
{
	return (((at[0] & 0xfc) == 0x48) & (at[1] == 0x8b) & ((at[2] & 0x38) == 0x20)) |
	       (((at[0] & 0xfb) == 0x48) & (at[1] == 0x89) & ((at[2] & 0xc7) == 0xc4));
}

/* This quick test on bytes spares nearly all code from being decoded. */
static bool may_load_rsp(struct cursor code)
{
	const uint8_t *at = code.at;
	uint8_t found = 0;

	for (; code.end - at >= VECTOR_SIZE + LOAD_SIZE - 1; at += VECTOR_SIZE)
		for (size_t i = 0; i < VECTOR_SIZE; i++)
			found |= is_load_of_rsp(at + i);
	for (; code.end - at >= LOAD_SIZE; at++)
		found |= is_load_of_rsp(at);
	return found;
}

struct switch_search switches_start(struct cursor function, bool is_switching)
{
	if (cursor_size(function) > MAX_SWITCHER)
		return (struct switch_search){0};
	return (struct switch_search){.is_enabled = true,
				      .may_load_rsp = may_load_rsp(function),
				      .is_switching = is_switching};
}

/* Only the call-frame information of a non-local jump says where the next RSP is kept. */
static bool describes_destination(const struct cfa_state *frame)
{
	return frame->rsp.kind == SAVED_REGISTER || frame->rsp.kind == SAVED_PUSHED;
}

void switches_add_rows(struct rows *rows, const struct cfa_state *frame, uint64_t start,
		       struct cursor code, struct switch_search *search)
{
	bool is_on_rsp = frame->base == UNWIND_RSP && !frame->expression.at;
	struct cursor rest = code;
	struct decoded next;

	search->is_switching |= search->is_enabled && describes_destination(frame);
	if (search->is_switching || (search->may_load_rsp && is_on_rsp && may_load_rsp(code))) {
		for (; decode(&rest, &next); start += next.is.length) {
			struct cursor instruction = cursor_take(&code, next.is.length);

			if (search->is_switching || describes_destination(frame))
				rows_add(rows, start, start + next.is.length,
					 &(struct unwind_rule){.kind = UNWIND_UNSUPPORTED});
			else
				frame_add_rows(rows, frame, start, instruction);
			/* If the load ends the row, the next row describes its effect. */
			if (is_on_rsp && next.is.mnemonic == ZYDIS_MNEMONIC_MOV &&
			    writes_rsp(&next) && cursor_has_more(&rest))
				search->is_switching = true;
			else if (ends_path(&next.is))
				search->is_switching = false;
		}
	}
	frame_add_rows(rows, frame, start, code);
}
