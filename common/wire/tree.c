#include "common/wire/tree.h"

void tree_reset(struct tree *tree)
{
	if (tree->node_count)
		__builtin_memset(tree->buckets, 0, sizeof(tree->buckets));
	for (size_t i = 0; i < TREE_ROOTS; i++)
		tree->nodes[i] = (struct node){.hint = &tree->nodes[NODE_NONE]};
	tree->node_count = TREE_ROOTS;
	tree->lists_used = 0;
}

struct node *tree_add(struct tree *tree, const struct node *parent, uint64_t value)
{
	uint16_t *bucket = tree_bucket(tree, tree_index(tree, parent), value);
	struct node *node = &tree->nodes[tree->node_count];

	*node = (struct node){.value = value,
			      .hint = &tree->nodes[NODE_NONE],
			      .parent = tree_index(tree, parent),
			      .next = *bucket};
	*bucket = (uint16_t)tree->node_count++;
	return node;
}

void tree_enlist(struct tree *tree, struct node *owner, struct node *node)
{
	uint32_t size = owner->size;

	if ((size & (size - 1)) == 0) {
		__builtin_memcpy(&tree->lists[tree->lists_used], &tree->lists[owner->list],
				 size * sizeof(tree->lists[0]));
		owner->list = tree->lists_used;
		tree->lists_used += size ? 2 * size : 1;
	}
	tree->lists[owner->list + size] = tree_index(tree, node);
	node->rank = owner->size++;
}

/* Siblings lie close together, as addresses in one function do. */
struct node *code_new_child(struct coder *coder, struct choice *choice, struct tree *tree,
			    struct node *parent, uint64_t value)
{
	if (parent->size)
		value = code_near(coder, &choice->other,
				  tree->nodes[tree->lists[parent->list]].value, value);
	else
		value = code_near(coder, &choice->first, parent->value, value);
	struct node *child = tree_add(tree, parent, value);

	tree_enlist(tree, parent, child);
	return child;
}
