/* Decodes the traced ranges into functions and instructions. */
#include "tools/report/cover/walk.h"

#include "tools/lib/flow.h"

#define MAX_RANGE (2 * GIB) /* a longer one is damage */

/*
 * A jump to a function's own start is not a call. A loop may begin there, and Go restarts a
 * function after it has grown the stack.
 */
static bool jumps_to(const ZydisDecodedInstruction *decoded, uint64_t address, uint64_t target)
{
	return decoded->raw.imm[0].is_relative && decoded->mnemonic != ZYDIS_MNEMONIC_CALL &&
	       address + decoded->length + decoded->raw.imm[0].value.u == target;
}

static void list_instructions(struct covered_function *function, uint64_t start, uint64_t end)
{
	const struct covered_file *file = function->file;
	const uint8_t *code = binary_bytes(image_elf(file->image), start, end - start);
	ZydisDecodedInstruction decoded;
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	for (uint64_t address = start; code && address < end; address += decoded.length) {
		uint64_t count = coverage_count(file, address);

		/* The range of a signal trampoline starts one byte before its code. */
		if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(
			    &decoder, NULL, code + (address - start), end - address, &decoded)) ||
		    (!count && coverage_count(file, address + decoded.length - 1))) {
			decoded.length = 1;
			continue;
		}
		struct covered_instruction next = {.address = address,
						   .count = count,
						   .is_conditional = decoded.meta.category ==
								     ZYDIS_CATEGORY_COND_BR};

		next.taken = next.is_conditional ? coverage_taken(file, address) : 0;
		if (jumps_to(&decoded, address, function->symbol.start))
			function->calls -= min_u64(coverage_taken(file, address), function->calls);
		if (next.count || !is_padding(&decoded))
			arrput(function->instructions, next);
	}
}

static bool is_known(struct symbol symbol)
{
	return symbol.name || symbol.end > symbol.start + 1;
}

/*
 * Ends an unnamed range at the next name. .eh_frame describes the whole PLT as one function, but
 * each of its stubs has a name.
 */
static struct symbol up_to_next_name(const struct covered_file *file, struct symbol symbol,
				     uint64_t address)
{
	while (!symbol.name && ++address < symbol.end)
		if (image_function(file->image, address).name)
			symbol.end = address;
	return symbol;
}

/* Bytes outside every function may be data, so only what ran there is taken for code. */
static struct symbol function_at(const struct covered_file *file, uint64_t address, uint64_t end)
{
	struct symbol symbol = image_function(file->image, address);

	if (is_known(symbol))
		return up_to_next_name(file, symbol, address);
	for (symbol.end = address; symbol.end < end && coverage_count(file, symbol.end) &&
				   !is_known(image_function(file->image, symbol.end));)
		symbol.end++;
	return symbol;
}

static void walk_range(const struct covered_file *file, struct cover_range range,
		       function_visitor *visit, void *context)
{
	for (uint64_t address = range.start; address < range.end;) {
		struct covered_function function = {file, function_at(file, address, range.end), 0,
						    NULL};
		uint64_t end = min_u64(function.symbol.end, range.end);

		if (address == function.symbol.start)
			function.calls = coverage_count(file, address);
		if (end > address)
			list_instructions(&function, address, end);
		if (function.instructions)
			visit(context, &function);
		arrfree(function.instructions);
		address = max_u64(end, address + 1);
	}
}

void coverage_walk(const struct coverage *coverage, function_visitor *visit, void *context)
{
	ARRAY_FOREACH(file, coverage->files) {
		if (!image_elf(file->image))
			fatal("this report needs %s as it was traced; '--format edges' does not",
			      file->image->label);
		ARRAY_FOREACH(range, file->ranges)
			if (range->end - range->start <= MAX_RANGE)
				walk_range(file, *range, visit, context);
	}
}

static void add_name(void *context, const struct covered_function *function)
{
	struct function_name **names = context;

	arrput(*names, function_name_of(function->file->image, function->symbol));
}

struct function_name *coverage_names(const struct coverage *coverage, bool full)
{
	struct function_name *names = NULL, **all = NULL;

	coverage_walk(coverage, add_name, &names);
	ARRAY_FOREACH(name, names)
		arrput(all, name);
	function_names_distinguish(all, full ? SPELLING_FULL : SPELLING_SHORT);
	arrfree(all);
	return names;
}
