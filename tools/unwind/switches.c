#include "tools/unwind/switches.h"

#include "tools/unwind/decode.h"

/* A quick test on bytes that spares nearly all code from being decoded. */
static bool may_load_rsp(struct cursor code)
{
	for (const uint8_t *at = code.at; code.end - at >= 3; at++) {
		if ((at[1] & 0xfd) != 0x89)
			continue;
		/* The forms are `mov rsp, r/m64` and `mov r/m64, r64` with RSP as the r/m operand.
		 */
		if (at[1] == 0x8b ? (at[0] & 0xfc) == 0x48 && (at[2] & 0x38) == 0x20
				  : (at[0] & 0xfb) == 0x48 && (at[2] & 0xc7) == 0xc4)
			return true;
	}
	return false;
}

/* Only the information for a non-local jump says where the next RSP is kept. */
static bool describes_destination(const struct frame *frame)
{
	return frame->rsp.kind == PLACE_REGISTER || frame->rsp.kind == PLACE_PUSHED;
}

void switches_add_rows(struct rows *rows, const struct frame *frame, uint64_t start,
		       struct cursor code, bool *is_switching)
{
	bool is_on_rsp = frame->base == UNWIND_RSP && !frame->expression.at;
	struct cursor rest = code;
	struct decoded next;

	*is_switching |= describes_destination(frame);
	if (*is_switching || (is_on_rsp && may_load_rsp(code))) {
		for (; decode(&rest, &next); start += next.is.length) {
			struct cursor instruction = cursor_take(&code, next.is.length);

			if (*is_switching || describes_destination(frame))
				rows_add(rows, start, start + next.is.length,
					 &(struct unwind_rule){.kind = UNWIND_UNSUPPORTED});
			else
				frame_add_rows(rows, frame, start, instruction);
			/* A load that ends the stretch is one that the information accounts for. */
			if (is_on_rsp && next.is.mnemonic == ZYDIS_MNEMONIC_MOV &&
			    writes_rsp(&next) && cursor_has_more(&rest))
				*is_switching = true;
			else if (ends_path(&next.is))
				*is_switching = false;
		}
	}
	frame_add_rows(rows, frame, start, code);
}
