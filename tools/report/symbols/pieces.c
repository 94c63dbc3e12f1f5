/*
 * Finds the bounds of undescribed functions by decoding their instructions. A function ends where
 * control cannot fall through and no branch leads further, or at the target of a call. In doubt the
 * code is split, because joining two functions could give code a wrong name.
 */
#include "tools/lib/array.h"
#include "tools/lib/binary.h"
#include "tools/lib/flow.h"
#include "tools/report/symbols/symbol.h"

#define FUNCTION_ALIGNMENT 16

struct sweep {
	ZydisDecoder decoder;
	const uint8_t *code; /* at `at` */
	uint64_t at, end;
	uint64_t reach; /* the furthest target of the branches in this function */
	bool has_ended;
	uint64_t *cuts; /* an array of where functions start, in no order */
};

/* A jump leaves its function, unless it is short and more of the function follows at once. */
static bool stays_inside(const ZydisDecodedInstruction *done, uint64_t next, bool is_padded)
{
	if (done->meta.category == ZYDIS_CATEGORY_UNCOND_BR)
		return done->raw.imm[0].size == 8 && next % FUNCTION_ALIGNMENT && !is_padded;
	return done->meta.category == ZYDIS_CATEGORY_COND_BR;
}

/* Bytes that are no instruction count as a trap. */
static ZydisDecodedInstruction peek(const struct sweep *sweep)
{
	ZydisDecodedInstruction next;

	if (ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&sweep->decoder, NULL, sweep->code,
						       sweep->end - sweep->at, &next)))
		return next;
	return (ZydisDecodedInstruction){.mnemonic = ZYDIS_MNEMONIC_INT3, .length = 1};
}

/* Returns the instruction after `done`. */
static ZydisDecodedInstruction step(struct sweep *sweep, const ZydisDecodedInstruction *done)
{
	sweep->code += done->length;
	sweep->at += done->length;
	ZydisDecodedInstruction next = peek(sweep);
	uint64_t target = sweep->at + done->raw.imm[0].value.u;

	if (done->raw.imm[0].is_relative && target < sweep->end &&
	    stays_inside(done, sweep->at, is_padding(&next)))
		sweep->reach = max_u64(sweep->reach, target);
	if (done->raw.imm[0].is_relative && done->mnemonic == ZYDIS_MNEMONIC_CALL)
		arrput(sweep->cuts, target);
	sweep->has_ended = ends_path(done) || (sweep->has_ended && is_padding(done));
	if (sweep->has_ended && !is_padding(&next) && sweep->reach < sweep->at)
		arrput(sweep->cuts, sweep->at);
	return next;
}

static int by_value(const void *left, const void *right)
{
	return compare_u64(*(const uint64_t *)left, *(const uint64_t *)right);
}

void symbols_add_pieces(struct symbol **pieces, Elf *elf, struct symbol gap)
{
	struct sweep sweep = {.code = binary_bytes(elf, gap.start, gap.end - gap.start),
			      .at = gap.start,
			      .end = gap.end,
			      .has_ended = !gap.name};

	if (!sweep.code)
		return;
	ZydisDecoderInit(&sweep.decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	for (ZydisDecodedInstruction next = peek(&sweep); sweep.at < sweep.end;)
		next = step(&sweep, &next);
	arrput(sweep.cuts, gap.end);
	ARRAY_SORT(sweep.cuts, by_value);
	ARRAY_FOREACH(cut, sweep.cuts) {
		if (*cut <= gap.start || *cut > sweep.end)
			continue;
		gap.end = *cut;
		arrput(*pieces, gap);
		gap = (struct symbol){.start = *cut};
	}
	arrfree(sweep.cuts);
	symbols_sort(*pieces);
}
