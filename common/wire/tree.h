/*
 * What both ends remember of the samples so far: a tree of 64-bit values. Each node has a list of
 * others, roughly in order of use, so a value seen before is sent as its small rank in a list.
 */
#pragma once

#include "common/sample.h"
#include "common/wire/coder.h"

#define TREE_NODES     65536
#define TREE_HASH_BITS 16

enum tree_root {
	NODE_NONE,
	ROOT_STACKS, /* the empty stack; a stack's children are those one call deeper */
	ROOT_RANKED_STACKS,
	ROOT_SITES,      /* return addresses; under each, the addresses seen one call deeper */
	ROOT_BLOCK_ENDS, /* addresses; under each, those from which code ran straight to it */
	ROOT_TARGETS,    /* addresses; under each, those that branched to it */
	ROOT_COUNTERS,
	ROOT_THREADS,
	ROOT_INTERVALS, /* one for each choice of period */
	TREE_ROOTS = ROOT_INTERVALS + DITHER_CHOICES
};

struct tree_node {
	uint64_t value;
	union {
		struct tree_node *hint; /* of a stack: the child that the encoder last took */
		uint32_t details; /* of a block: the last cycles and flags of its final branch */
	};
	uint32_t list; /* where in `lists` */
	uint16_t size; /* of the list */
	uint16_t index, parent;
	uint16_t next; /* in the hash bucket */
	uint16_t rank; /* in the one list that holds this node */
	union {
		uint16_t site; /* of a stack: that of its innermost address */
		uint16_t uses; /* of any other listed node; it may wrap */
	};
};

/* Lists move to twice the room as they grow, so each takes under four times its size. */
struct tree {
	struct tree_node nodes[TREE_NODES];
	uint16_t lists[4 * TREE_NODES];
	uint16_t buckets[1 << TREE_HASH_BITS];
	uint32_t node_count, lists_used;
};

void tree_reset(struct tree *tree);

/* The caller makes sure that the tree has room. */
struct tree_node *tree_add(struct tree *tree, const struct tree_node *parent, uint64_t value);

/* Puts `node` last in the list of `owner`. */
void tree_enlist(struct tree *tree, struct tree_node *owner, struct tree_node *node);

static inline uint16_t *tree_bucket(struct tree *tree, uint16_t parent, uint64_t value)
{
	return &tree->buckets[(value + ((uint64_t)parent << 24)) * GOLDEN_RATIO >>
			      (64 - TREE_HASH_BITS)];
}

/* Returns NULL if `parent` has no such child. */
ALWAYS_INLINE struct tree_node *tree_find(struct tree *tree, const struct tree_node *parent,
					  uint64_t value)
{
	uint16_t index = parent->index;

	for (size_t at = *tree_bucket(tree, index, value); at;) {
		struct tree_node *node = &tree->nodes[at];

		if (node->value == value && node->parent == index)
			return node;
		at = node->next;
	}
	return NULL;
}

/* Returns the node for an address under that root, and adds it if there is none. */
static inline struct tree_node *tree_intern(struct tree *tree, enum tree_root root,
					    uint64_t address)
{
	struct tree_node *node = tree_find(tree, &tree->nodes[root], address);

	return node ? node : tree_add(tree, &tree->nodes[root], address);
}

#define RANK_ABSENT TREE_NODES

/* Ranks under 8 are symbols. Above, a symbol gives the three leading bits, and the rest follow. */
ALWAYS_INLINE size_t code_rank(struct coder *coder, struct table *table, size_t rank)
{
	unsigned bits = (63 ^ (unsigned)__builtin_clzll(rank | 4)) - 2;
	size_t symbol = code_symbol(coder, table, 4 * bits + (rank >> bits));

	if (is_decoding(coder)) {
		bits = symbol < 8 ? 0 : (unsigned)symbol / 4 - 1;
		rank = (symbol - 4 * bits) << bits;
	}
	if (bits == 0 || rank >= RANK_ABSENT)
		return rank;
	return rank | code_bits(coder, bits, rank & (BIT(bits) - 1));
}

/*
 * Codes a node in the list of `owner`, or NULL. It then swaps with the node a quarter of the way to
 * the front, if it has more uses or if `always` is set. That is for stacks, whose old counts
 * mislead when a program enters a new phase.
 */
ALWAYS_INLINE struct tree_node *code_listed(struct coder *coder, struct table *table,
					    struct tree *tree, const struct tree_node *owner,
					    struct tree_node *node, bool always)
{
	size_t rank = code_rank(coder, table, node ? node->rank : RANK_ABSENT);
	uint16_t *list = &tree->lists[owner->list];

	if (is_decoding(coder) && rank < owner->size)
		node = &tree->nodes[list[rank]];
	if (!node)
		return NULL;
	size_t better = rank * 3 / 4;
	struct tree_node *rival = &tree->nodes[list[better]];

	if (always || ++node->uses > rival->uses) {
		list[better] = node->index;
		list[rank] = rival->index;
		node->rank = (uint16_t)better;
		rival->rank = (uint16_t)rank;
	}
	return node;
}

/* The probabilities for one kind of choice among a node's children. */
struct tree_choice {
	struct table rank[16]; /* by the length in bits of the number of children */
	struct table first, other;
};

/* Codes a value that `parent` has no child for, and makes one. */
struct tree_node *code_new_child(struct coder *coder, struct tree_choice *choice, struct tree *tree,
				 struct tree_node *parent, uint64_t value);

ALWAYS_INLINE struct tree_node *code_child(struct coder *coder, struct tree_choice *choice,
					   struct tree *tree, struct tree_node *parent,
					   uint64_t value)
{
	struct tree_node *child = NULL;

	if (parent->size) {
		child = code_listed(
			coder, &choice->rank[63 ^ __builtin_clzll(parent->size)], tree, parent,
			is_decoding(coder) ? NULL : tree_find(tree, parent, value), false);
	}
	return child ? child : code_new_child(coder, choice, tree, parent, value);
}
