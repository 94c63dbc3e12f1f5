/* Recognises PLT entries, start code and trampolines by their instructions. */
#include "tools/unwind/stubs.h"

#include "tools/unwind/decode.h"

#define MAX_START_CODE 256
#define MAX_CLONE_EXIT 16
#define ENDBR64        "\xf3\x0f\x1e\xfa"
#define PATTERN(text)  .size = sizeof(text) - 1, .bytes = (text)

static const struct trampoline trampolines[] = {
	/* mov rax, SYS_rt_sigreturn; syscall */
	{.kind = UNWIND_SIGNAL, PATTERN("\x48\xc7\xc0\x0f\0\0\0\x0f\x05")},
	/* glibc's bottom of a makecontext stack: mov rsp, rbx; mov rdi, [rsp] */
	{.kind = UNWIND_OUTERMOST, PATTERN("\x48\x89\xdc\x48\x8b\x3c\x24")},
	{.kind = UNWIND_OUTERMOST, PATTERN(ENDBR64 "\x48\x89\xdc\x48\x8b\x3c\x24")},
};

/* glibc has no CFI for the parent's return from clone: syscall; test rax, rax; jl; jz; ret */
static const char clone_head[] = "\x0f\x05\x48\x85\xc0";

static bool starts_with(struct cursor code, const char *bytes, size_t size)
{
	return cursor_size(code) >= size && !memcmp(code.at, bytes, size);
}

void stubs_add_plt(struct rows *rows, struct cursor code, uint64_t start)
{
	/* A lazy PLT starts with `push [GOT + 8]`, after an entry has pushed one word. */
	int32_t depth = starts_with(code, "\xff\x35", 2) ? 2 * WORD : WORD;
	struct decoded next;

	code.end = code.at + min_u64(cursor_size(code), 16 * MIB);
	for (; decode(&code, &next); start += next.is.length) {
		struct unwind_rule rule = rule_for_depth(depth);

		rows_add(rows, start, start + next.is.length, &rule);
		if (next.is.mnemonic == ZYDIS_MNEMONIC_PUSH)
			depth += WORD;
		else if (ends_path(&next.is))
			depth = WORD;
	}
}

size_t stubs_start_size(struct cursor code)
{
	struct decoded next;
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
		if (ends_path(&next.is))
			break;
	}
	return size;
}

size_t stubs_size_to_pop(struct cursor code)
{
	struct cursor rest = code;
	struct decoded next;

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

bool stubs_is_clone_exit(struct cursor code)
{
	return cursor_size(code) < MAX_CLONE_EXIT &&
	       starts_with(code, clone_head, sizeof(clone_head) - 1);
}

struct cursor stubs_find_sigreturn(struct cursor code)
{
	const struct trampoline *sigreturn = &trampolines[0];
	const uint8_t *found =
		cursor_size(code) >= sigreturn->size
			? memmem(code.at, cursor_size(code), sigreturn->bytes, sigreturn->size)
			: NULL;

	return (struct cursor){.at = found, .end = found ? found + sigreturn->size : NULL};
}
