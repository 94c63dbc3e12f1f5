/*
 * What both ends remember of the samples so far: a tree of 64-bit values. Each node has a list of
 * others, roughly in order of use, so a value seen before is sent as its small rank in a list.
 */
#pragma once

#include "common/wire/coder.h"

#define TREE_NODES     65536
#define TREE_HASH_BITS 16

enum tree_root {
	NODE_NONE,
	ROOT_STACKS, /* the empty stack; a stack's children are those one call deeper */
	ROOT_RANKED_STACKS,
	ROOT_SITES, /* addresses; the children of each are those seen next to it */
	ROOT_COUNTERS,
	ROOT_THREADS,
	ROOT_INTERVALS,
	TREE_ROOTS
};

struct node {
	uint64_t value;
	struct node *hint; /* of a stack: the child that the encoder last took */
	uint32_t list;     /* where in `lists` */
	uint16_t size;     /* of the list */
	uint16_t parent;
	uint16_t next;        /* in the hash bucket */
	uint16_t rank, count; /* in the one list that holds this node */
	uint16_t site;        /* of a stack: the site of its innermost address */
};

/* Lists move to twice the room as they grow, so each takes under four times its size. */
struct tree {
	struct node nodes[TREE_NODES];
	uint16_t lists[4 * TREE_NODES];
	uint16_t buckets[1 << TREE_HASH_BITS];
	uint32_t node_count, lists_used;
};

void tree_reset(struct tree *tree);

/* The caller sees to it that there is room. */
struct node *tree_add(struct tree *tree, const struct node *parent, uint64_t value);

/* Puts `node` last in the list of `owner`. */
void tree_enlist(struct tree *tree, struct node *owner, struct node *node);

static inline uint16_t tree_index(const struct tree *tree, const struct node *node)
{
	return (uint16_t)(node - tree->nodes);
}

static inline uint16_t *tree_bucket(struct tree *tree, uint16_t parent, uint64_t value)
{
	return &tree->buckets[(value + ((uint64_t)parent << 24)) * UINT64_C(0x9e3779b97f4a7c15) >>
			      (64 - TREE_HASH_BITS)];
}

/* Returns NULL if `parent` has no such child. */
ALWAYS_INLINE struct node *tree_find(struct tree *tree, const struct node *parent, uint64_t value)
{
	uint16_t index = tree_index(tree, parent);

	for (size_t at = *tree_bucket(tree, index, value); at; at = tree->nodes[at].next)
		if (tree->nodes[at].value == value && tree->nodes[at].parent == index)
			return &tree->nodes[at];
	return NULL;
}

static inline struct node *tree_site(struct tree *tree, uint64_t address)
{
	struct node *site = tree_find(tree, &tree->nodes[ROOT_SITES], address);

	return site ? site : tree_add(tree, &tree->nodes[ROOT_SITES], address);
}

#define RANK_ABSENT (TABLE_SYMBOLS - 1)

/* Ranks under 8 are symbols. Above, a symbol gives the three leading bits, and the rest follow. */
ALWAYS_INLINE size_t code_rank(struct coder *coder, struct table *table, const struct node *node)
{
	unsigned rank = node ? node->rank : 0;
	unsigned bits = 29 - (unsigned)__builtin_clz(rank | 4);
	unsigned symbol = code_symbol(coder, table, node ? 4 * bits + (rank >> bits) : RANK_ABSENT);

	if (symbol < 8)
		return symbol;
	if (symbol == RANK_ABSENT)
		return TREE_NODES;
	bits = symbol / 4 - 1;
	return (4 + symbol % 4) << bits | code_bits(coder, bits, rank & ((1U << bits) - 1));
}

/* Codes a node of the list of `owner`, or NULL, and moves it up if it has earned that. */
ALWAYS_INLINE struct node *code_listed(struct coder *coder, struct table *table, struct tree *tree,
				       const struct node *owner, const struct node *known)
{
	size_t rank = code_rank(coder, table, known);

	if (rank >= owner->size)
		return NULL;
	uint16_t *list = &tree->lists[owner->list];
	size_t better = rank * 3 / 4;
	uint16_t index = list[rank], rival_index = list[better];
	struct node *node = &tree->nodes[index], *rival = &tree->nodes[rival_index];

	if (++node->count > rival->count) {
		list[better] = index;
		list[rank] = rival_index;
		node->rank = (uint16_t)better;
		rival->rank = (uint16_t)rank;
	}
	return node;
}

/* The odds for one kind of choice among a node's children. */
struct choice {
	struct table rank[9]; /* by the length in bits of the number of children */
	struct table first, other;
};

/* Codes a value that `parent` has no child for, and makes one. */
struct node *code_new_child(struct coder *coder, struct choice *choice, struct tree *tree,
			    struct node *parent, uint64_t value);

ALWAYS_INLINE struct node *code_child(struct coder *coder, struct choice *choice, struct tree *tree,
				      struct node *parent, uint64_t value)
{
	struct node *child = NULL;

	if (parent->size) {
		size_t class = min_u64(bit_length(parent->size), COUNT_OF(choice->rank)) - 1;

		child = code_listed(coder, &choice->rank[class], tree, parent,
				    coder->decoding ? NULL : tree_find(tree, parent, value));
	}
	return child ? child : code_new_child(coder, choice, tree, parent, value);
}
