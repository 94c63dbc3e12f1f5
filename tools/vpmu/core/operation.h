/* What the pipeline needs to know of instructions. It is worked out once, when they are translated.
 */
#pragma once

#include "tools/vpmu/core/uarch.h"

#define OPERATIONS_MAX   3   /* of one instruction */
#define INSTRUCTIONS_MAX 512 /* in one block; it is QEMU's limit */

/* What an operation can wait for or produce. */
enum operand {
	OPERAND_DISCARD, /* never read */
	OPERAND_NONE,    /* ready when the operation is issued */
	OPERAND_FLAGS,
	OPERAND_TEMPORARY,
	OPERAND_DIVIDER,
	OPERAND_X87,
	OPERAND_GENERAL,
	OPERAND_VECTOR = OPERAND_GENERAL + 16,
	/* From here on, each instruction of a block has one for its load and one for its store. */
	OPERAND_MEMORY = OPERAND_VECTOR + 16,
	OPERAND_COUNT = OPERAND_MEMORY + 2 * INSTRUCTIONS_MAX,
};

#define LOAD_OPERAND(index)  (OPERAND_MEMORY + 2 * (index))
#define STORE_OPERAND(index) (LOAD_OPERAND(index) + 1)

/* The results are ready `latency` cycles after the inputs. Only the wide fields can be memory. */
struct operation {
	uint8_t inputs[2];
	uint16_t wide_input, wide_result;
	uint8_t result, latency;
};

enum memory_use {
	MEMORY_NONE,
	MEMORY_STACK, /* push, pop, call and return, which are taken to hit L1 */
	MEMORY_PREFETCH,
	MEMORY_LOAD,
	MEMORY_STORE,
	MEMORY_UPDATE, /* it loads and then stores in one place */
	MEMORY_COPY,   /* it loads and stores in two places */
	MEMORY_LOCKED,
	MEMORY_FAST_STRING, /* rep movs and rep stos */
	MEMORY_SLOW_STRING, /* the others with rep */
};

enum tlb_effect {
	TLB_KEPT,
	TLB_FLUSH_PAGE, /* the page whose address is in the deciding register */
	TLB_FLUSH_LOCAL,
	TLB_FLUSH_ALL,
};

struct decoded {
	struct operation operations[OPERATIONS_MAX];
	unsigned count;
	unsigned slots; /* of the issue stage */
	enum memory_use memory;
	bool loads, stores;   /* the stack too */
	bool is_plain_string; /* `rep movs` or `rep stos`, with 64-bit addresses and no segment */
	enum tlb_effect tlb;
	uint8_t decider;    /* the operand on which a branch depends */
	uint8_t address[2]; /* the operands of the address in memory */
	/* The rest of a prefetch's address, which an emulator does not report. */
	uint8_t scale;
	int32_t displacement;
};

/* Decodes the `index`th instruction of a block as 64-bit code. What is not valid takes one slot. */
struct decoded decode(const struct uarch *uarch, const uint8_t *bytes, size_t size, unsigned index);
