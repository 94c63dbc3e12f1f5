/* Carries out the rounds of a string instruction that stay in one line. */
#include "tools/vpmu/plugin/rep.h"

#include "tools/vpmu/plugin/cpu.h"

static uint64_t rest_of_line(uint64_t address)
{
	return -address % LINE_SIZE;
}

static bool copy(struct cpu *cpu, char *to, size_t bytes)
{
	uint64_t *from = &x86_registers(cpu->state)[X86_RSI];
	const char *source =
		tcg_host_address(cpu->state, *from, bytes, cpu->timing.rep.info, false);

	/* A copy to just after its source repeats a pattern, which memmove does not. */
	if (!source || (uintptr_t)to - (uintptr_t)source < bytes)
		return false;
	memmove(to, source, bytes);
	*from += bytes;
	return true;
}

static void fill(char *to, uint64_t element, size_t size, size_t bytes)
{
	uint64_t pattern[LINE_SIZE / sizeof(element)];

	for (size_t bits = 8 * size; bits < 64; bits *= 2)
		element = element % BIT(bits) * (BIT(bits) + 1);
	for (size_t i = 0; i < COUNT_OF(pattern); i++)
		pattern[i] = element;
	memcpy(to, pattern, bytes);
}

void rep_skip_rounds(struct cpu *cpu)
{
	const struct step *step = cpu->block->steps;

	if (!step->is_plain_string || cpu->state->direction != 1 || !x86_in_64_bit_code(cpu->state))
		return;

	uint64_t *registers = x86_registers(cpu->state);
	uint64_t size = cpu->timing.rep.size, room = rest_of_line(registers[X86_RDI]);

	if (step->loads)
		room = min_u64(room, rest_of_line(registers[X86_RSI]));
	if (room < size || registers[X86_RCX] < 2)
		return;

	uint64_t rounds = min_u64(room >> __builtin_ctzll(size), registers[X86_RCX] - 1),
		 bytes = rounds * size;
	char *to =
		tcg_host_address(cpu->state, registers[X86_RDI], bytes, cpu->timing.rep.info, true);

	if (!to || (step->loads && !copy(cpu, to, bytes)))
		return;
	if (!step->loads)
		fill(to, registers[X86_RAX], size, bytes);

	struct pipeline *pipeline = cpu->timing.pipeline;
	uint64_t offset = (registers[X86_RDI] - 1) % STRING_BYTES_PER_CYCLE;

	pipeline_stall(pipeline, pipeline->cycles[(offset + bytes) / STRING_BYTES_PER_CYCLE]);
	registers[X86_RDI] += bytes;
	registers[X86_RCX] -= rounds;
}
