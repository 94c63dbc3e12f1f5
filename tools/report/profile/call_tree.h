/* Call chains merged by function name. */
#pragma once

#include "tools/report/profile/profile.h"

#define TREE_CUT "[cut]" /* stands for the outer frames of a chain that was too deep */

struct call_node {
	const char *name;
	const struct function *function; /* the first of that name; NULL in the root and TREE_CUT */
	uint32_t parent;
	uint32_t first, count; /* its children are these of the tree's `order` */
	struct tally self, total;
};

/* All zeros is an empty tree. The root is nodes[0]. */
struct call_tree {
	struct call_node *nodes;
	uint32_t *order;
	struct intern keys;
};

enum tree_order {
	TREE_BY_NAME,
	TREE_BY_WEIGHT
};

/* Callers are above their callees or, with `invert`, below them. */
void call_tree_add(struct call_tree *tree, const struct profile *profile, uint32_t event,
		   bool invert);

/* Links parents to children, leaving out nodes below `percent_limit` of all weight. */
void call_tree_sort(struct call_tree *tree, enum tree_order order, double percent_limit);

void call_tree_free(struct call_tree *tree);

static inline const struct call_node *call_tree_child(const struct call_tree *tree,
						      const struct call_node *node, uint32_t i)
{
	return &tree->nodes[tree->order[node->first + i]];
}
