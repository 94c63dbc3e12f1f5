/* Undoes the calls and returns between a precise sample's instruction and its NMI. */
#include "kernel/profile/rewind.h"

#include <string.h>

#include "kernel/profile/chain.h"

#define MAX_INSTRUCTION 15
#define MAX_PREFIXES    4
#define START_BYTES     (MAX_PREFIXES + 2) /* with the opcode and ModR/M */

static bool is_user(uint64_t address)
{
	return (int64_t)address >= 0;
}

enum effect {
	EFFECT_NONE,
	EFFECT_CALL,
	EFFECT_RETURN,
};

static const bool is_prefix[256] = {
	[0x2e] = true,          [0x3e] = true,          [0x40 ... 0x4f] = true,
	[0x64 ... 0x67] = true, [0xf2 ... 0xf3] = true,
};

ALWAYS_INLINE enum effect effect_of(const uint8_t code[START_BYTES])
{
	for (const uint8_t *last = code + MAX_PREFIXES; code < last && is_prefix[*code];)
		code++;
	if (code[0] == 0xe8 || (code[0] == 0xff && (code[1] >> 3 & 7) == 2))
		return EFFECT_CALL;
	return code[0] == 0xc2 || code[0] == 0xc3 ? EFFECT_RETURN : EFFECT_NONE;
}

/* The CPU has just run this code. If it is no longer present, it reads as zeros. */
ALWAYS_INLINE const uint8_t *find_byte(const struct unwinder *unwinder, uint64_t address)
{
	static const uint8_t absent[START_BYTES];

	if (!is_user(address))
		return (const uint8_t *)address;
	return unwinder->find_code(unwinder, address) ?: absent;
}

static __attribute__((noinline)) enum effect effect_across_pages(const struct unwinder *unwinder,
								 uint64_t address)
{
	uint8_t code[START_BYTES];

	for (size_t i = 0; i < START_BYTES; i++)
		code[i] = *find_byte(unwinder, address + i);
	return effect_of(code);
}

/* What the instruction at this address does to the call chain. */
ALWAYS_INLINE enum effect effect_at(const struct unwinder *unwinder, uint64_t address)
{
	if (unlikely(address % PAGE_SIZE > PAGE_SIZE - START_BYTES))
		return effect_across_pages(unwinder, address);
	return effect_of(find_byte(unwinder, address));
}

static void undo(struct rewind *rewind, const struct unwinder *unwinder, uint64_t from, uint64_t to)
{
	enum effect effect = effect_at(unwinder, from);

	if (effect == EFFECT_RETURN)
		rewind->returns[rewind->count++] = to;
	else if (effect == EFFECT_CALL && rewind->count)
		rewind->count--;
	else if (effect == EFFECT_CALL)
		rewind->calls++;
}

bool rewind_is_needed(const struct thread_profile *thread, const struct precise_record *record,
		      uint64_t rip)
{
	return rip != record->next || effect_at(thread->unwinder, record->ip) != EFFECT_NONE;
}

/*
 * Goes back from `end` through the straight code between branches, to the sampled instruction's
 * latest run. Code that seems to run backwards was entered by a signal.
 */
static bool follow_branches(struct rewind *rewind, struct cpu *cpu, uint64_t end)
{
	struct branch branches[SAMPLE_MAX_BRANCHES];
	unsigned count = pmc_branches(&cpu->pmc, branches);
	uint64_t last = end - 1; /* the instruction at `end` has not run */

	for (const struct branch *branch = branches; branch < branches + count; branch++) {
		if (!is_user(branch->from | branch->to))
			continue;
		if (branch->to > last + 1)
			return false;
		if (rewind->ip >= branch->to && rewind->ip <= last)
			return true;
		undo(rewind, meter_of(cpu)->thread->unwinder, branch->from, branch->to);
		last = branch->from;
	}
	return rewind->ip <= last && last - rewind->ip <= MAX_INSTRUCTION;
}

/* The index of the innermost frame in the ring of `ip`, or the depth if there is none. */
static size_t first_frame_for(const struct sample *sample, uint64_t ip)
{
	size_t first = 0;

	while (first < sample->depth && is_user(sample->frames[first]) != is_user(ip))
		first++;
	return first;
}

void rewind_find(struct rewind *rewind, struct cpu *cpu, const struct precise_record *record,
		 const struct sample *sample)
{
	const struct meter *meter = meter_of(cpu);
	size_t first = first_frame_for(sample, record->ip);
	bool is_readable = !is_user(record->ip) || meter->thread->unwinder;

	rewind->ip = record->ip;
	rewind->calls = rewind->count = 0;
	rewind->is_known = first < sample->depth && is_readable;
	if (!rewind->is_known)
		return;

	uint64_t end = sample->frames[first];

	if (end == record->next)
		undo(rewind, meter->thread->unwinder, record->ip, end);
	else if (is_user(record->ip) && meter->has_history)
		rewind->is_known = follow_branches(rewind, cpu, end);
	else
		rewind->is_known = end - record->ip <= MAX_INSTRUCTION;
}

void rewind_apply(const struct rewind *rewind, struct sample *sample)
{
	size_t dropped = first_frame_for(sample, rewind->ip) + 1 + rewind->calls;
	size_t added = 1 + (size_t)rewind->count;

	sample->frames[0] = rewind->ip;
	if (!rewind->is_known || dropped > sample->depth) {
		chain_finish(sample, (struct unwind_result){sample->frames + 1, CHAIN_LATE});
		return;
	}
	if (dropped == 1 && added == 1)
		return;

	size_t kept = min_u64(sample->depth - dropped, PMCLOG_MAX_FRAMES - added);

	if (kept < sample->depth - dropped)
		sample->end = CHAIN_CUT;
	memmove(sample->frames + added, sample->frames + dropped, kept * sizeof(uint64_t));
	for (size_t i = 1; i < added; i++)
		sample->frames[i] = rewind->returns[rewind->count - i];
	sample->depth = (uint16_t)(added + kept);
}
