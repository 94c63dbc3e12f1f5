/* Adds nodes to the tree of values that encoder and decoder both keep. */
#include "common/wire/tree.h"

void tree_reset(struct tree *tree)
{
	if (tree->node_count)
		__builtin_memset(tree->buckets, 0, sizeof(tree->buckets));
	for (uint16_t i = 0; i < (uint16_t)TREE_ROOTS; i++)
		tree->nodes[i] = (struct tree_node){.hint = &tree->nodes[NODE_NONE], .index = i};
	tree->node_count = TREE_ROOTS;
	tree->lists_used = 0;
}

struct tree_node *tree_add(struct tree *tree, const struct tree_node *parent, uint64_t value)
{
	uint16_t *bucket = tree_bucket(tree, parent->index, value);
	struct tree_node *node = &tree->nodes[tree->node_count];

	*node = (struct tree_node){.value = value,
				   .index = (uint16_t)tree->node_count++,
				   .parent = parent->index,
				   .next = *bucket};
	*bucket = node->index;
	return node;
}

void tree_enlist(struct tree *tree, struct tree_node *owner, struct tree_node *node)
{
	uint32_t size = owner->size;

	if ((size & (size - 1)) == 0) {
		__builtin_memcpy(&tree->lists[tree->lists_used], &tree->lists[owner->list],
				 size * sizeof(tree->lists[0]));
		owner->list = tree->lists_used;
		tree->lists_used += size ? 2 * size : 1;
	}
	tree->lists[owner->list + size] = node->index;
	node->rank = owner->size++;
}

/* The value is coded against a sibling, because addresses in one function lie close together. */
struct tree_node *code_new_child(struct coder *coder, struct tree_choice *choice, struct tree *tree,
				 struct tree_node *parent, uint64_t value)
{
	const struct tree_node *near =
		parent->size ? &tree->nodes[tree->lists[parent->list]] : parent;
	struct table *table = parent->size ? &choice->other : &choice->first;
	struct tree_node *child =
		tree_add(tree, parent, code_near(coder, table, near->value, value));

	tree_enlist(tree, parent, child);
	return child;
}
