/* Disassembles a range of an image with Zydis. */
#include "tools/report/symbols/disassemble.h"

#include <Zydis/Zydis.h>

#include "tools/lib/array.h"
#include "tools/lib/intern.h"

struct disassembler {
	ZydisDecoder decoder;
	ZydisFormatter formatter;
	struct image *image;
	uint64_t start, end;
	const uint8_t *code;
};

static void set_style(ZydisFormatter *formatter)
{
	static const ZydisFormatterProperty unwanted[] = {
		ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE,
		ZYDIS_FORMATTER_PROP_DISP_PADDING, ZYDIS_FORMATTER_PROP_IMM_PADDING};

	ZydisFormatterInit(formatter, ZYDIS_FORMATTER_STYLE_INTEL);
	for (size_t i = 0; i < COUNT_OF(unwanted); i++)
		ZydisFormatterSetProperty(formatter, unwanted[i], 0);
}

static struct listed_instruction decode_at(const struct disassembler *from, uint64_t address)
{
	const uint8_t *code = from->code + (address - from->start);
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	ZydisDecodedInstruction decoded;
	char text[256];
	ZyanU64 target;

	if (ZYAN_FAILED(ZydisDecoderDecodeFull(&from->decoder, code, from->end - address, &decoded,
					       operands)) ||
	    ZYAN_FAILED(ZydisFormatterFormatInstruction(&from->formatter, &decoded, operands,
							decoded.operand_count_visible, text,
							sizeof(text), address, NULL)))
		return (struct listed_instruction){address, 1, intern_format("db %#x", *code)};
	bool leaves =
		decoded.raw.imm[0].is_relative &&
		ZYAN_SUCCESS(ZydisCalcAbsoluteAddress(&decoded, operands, address, &target)) &&
		(target <= from->start || target >= from->end);
	return (struct listed_instruction){
		address, decoded.length,
		leaves ? intern_format("%s <%s>", text,
				       image_function_name(from->image,
							   image_function(from->image, target)))
		       : intern_text(text)};
}

struct listed_instruction *disassemble(struct image *image, uint64_t start, uint64_t end)
{
	struct disassembler from = {.image = image, .start = start, .end = end};
	struct listed_instruction *list = NULL;

	from.code = binary_bytes(image_elf(image), start, end - start);
	ZydisDecoderInit(&from.decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	set_style(&from.formatter);
	for (uint64_t address = start; from.code && address < end; address += arrlast(list).size)
		arrput(list, decode_at(&from, address));
	return list;
}
