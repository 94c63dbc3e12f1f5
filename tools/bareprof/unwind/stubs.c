#include "tools/bareprof/unwind/stubs.h"

#include <Zydis/Zydis.h>

#define WORD           8
#define MAX_START_CODE 256
#define ENDBR64        "\xf3\x0f\x1e\xfa"
#define PATTERN(text)  .size = sizeof(text) - 1, .bytes = (text)

static const struct trampoline trampolines[] = {
	/* mov rax, SYS_rt_sigreturn; syscall */
	{.kind = UNWIND_SIGNAL, PATTERN("\x48\xc7\xc0\x0f\0\0\0\x0f\x05")},
	/* glibc's bottom of a makecontext stack: mov rsp, rbx; mov rdi, [rsp] */
	{.kind = UNWIND_OUTERMOST, PATTERN("\x48\x89\xdc\x48\x8b\x3c\x24")},
	{.kind = UNWIND_OUTERMOST, PATTERN(ENDBR64 "\x48\x89\xdc\x48\x8b\x3c\x24")},
};

/* glibc leaves the parent's way out of clone undescribed: syscall; test rax, rax; jl; jz; ret */
static const char clone_head[] = "\x0f\x05\x48\x85\xc0";

struct instruction {
	ZydisDecodedInstruction is;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

static bool starts_with(struct cursor code, const char *bytes, size_t size)
{
	return cursor_size(code) >= size && !memcmp(code.at, bytes, size);
}

static bool decode(struct cursor *code, struct instruction *next)
{
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	if (!cursor_has_more(code) ||
	    ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, code->at, cursor_size(*code), &next->is,
					       next->operands)))
		return false;
	cursor_take(code, next->is.length);
	return true;
}

static bool is_register(const ZydisDecodedOperand *operand, ZydisRegister name)
{
	return operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->reg.value == name;
}

static int32_t depth_after(const struct instruction *done, int32_t depth)
{
	int8_t amount = (int8_t)done->is.raw.imm[0].value.s;

	switch (done->is.mnemonic) {
	case ZYDIS_MNEMONIC_PUSH:
		return depth + WORD;
	case ZYDIS_MNEMONIC_POP:
		return depth - WORD;
	case ZYDIS_MNEMONIC_SUB:
		return is_register(done->operands, ZYDIS_REGISTER_RSP) ? depth + amount : depth;
	case ZYDIS_MNEMONIC_ADD:
		return is_register(done->operands, ZYDIS_REGISTER_RSP) ? depth - amount : depth;
	case ZYDIS_MNEMONIC_JMP:
	case ZYDIS_MNEMONIC_RET:
		return WORD;
	default:
		return depth;
	}
}

void stubs_add_linked(struct rows *rows, struct cursor code, uint64_t start)
{
	/* A lazy PLT starts with `push [GOT + 8]`, reached from an entry that has pushed already.
	 */
	int32_t depth = starts_with(code, "\xff\x35", 2) ? 2 * WORD : WORD;
	struct instruction next;

	code.end = code.at + min_u64(cursor_size(code), 16 * MIB);
	for (; decode(&code, &next); start += next.is.length) {
		struct unwind_rule rule = rule_for_depth(depth);

		rows_add(rows, start, start + next.is.length, &rule);
		depth = depth_after(&next, depth);
	}
}

size_t stubs_start_size(struct cursor code)
{
	struct instruction next;
	bool called = false;
	size_t size = 0;

	while (size < MAX_START_CODE && decode(&code, &next)) {
		ZydisMnemonic name = next.is.mnemonic;
		bool prologue = name == ZYDIS_MNEMONIC_ENDBR64 || name == ZYDIS_MNEMONIC_NOP ||
				(name == ZYDIS_MNEMONIC_PUSH &&
				 is_register(next.operands, ZYDIS_REGISTER_RBP));

		if (called && prologue)
			break;
		size += next.is.length;
		called |= name == ZYDIS_MNEMONIC_CALL;
		if (name == ZYDIS_MNEMONIC_JMP || name == ZYDIS_MNEMONIC_RET ||
		    name == ZYDIS_MNEMONIC_HLT || name == ZYDIS_MNEMONIC_UD2)
			break;
	}
	return size;
}

size_t stubs_size_to_pop(struct cursor code)
{
	struct cursor rest = code;
	struct instruction next;

	while (decode(&rest, &next))
		if (next.is.mnemonic == ZYDIS_MNEMONIC_LEAVE ||
		    (next.is.mnemonic == ZYDIS_MNEMONIC_POP &&
		     is_register(next.operands, ZYDIS_REGISTER_RBP)))
			return cursor_size(code) - cursor_size(rest);
	return cursor_size(code);
}

const struct trampoline *stubs_trampoline(struct cursor code)
{
	for (size_t i = 0; i < COUNT_OF(trampolines); i++)
		if (starts_with(code, trampolines[i].bytes, trampolines[i].size))
			return &trampolines[i];
	return NULL;
}

void stubs_add_gap(struct rows *rows, struct cursor code, uint64_t start)
{
	const struct trampoline *sigreturn = &trampolines[0];
	size_t size = cursor_size(code);

	if (size < sigreturn->size)
		return;
	if (size < 16 && starts_with(code, clone_head, sizeof(clone_head) - 1)) {
		struct unwind_rule leaf = rule_for_depth(WORD);

		rows_add(rows, start, start + size, &leaf);
	}
	const uint8_t *found = memmem(code.at, size, sigreturn->bytes, sigreturn->size);
	if (found) {
		start += (uint64_t)(found - code.at);
		rows_add(rows, start - 1, start + sigreturn->size + 1,
			 &(struct unwind_rule){.kind = UNWIND_SIGNAL});
	}
}
