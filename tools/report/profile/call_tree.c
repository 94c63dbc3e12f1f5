/* Merges call chains into a tree. */
#include "tools/report/profile/call_tree.h"

#include <string.h>

static uint32_t find_node(struct call_tree *tree, uint32_t parent, const char *name,
			  const struct function *function)
{
	uintptr_t key[] = {parent, (uintptr_t)name};
	uint32_t index = intern(&tree->keys, key, sizeof(key));

	if (index == arrlenu(tree->nodes))
		arrput(tree->nodes,
		       ((struct call_node){.name = name, .function = function, .parent = parent}));
	return index;
}

static void add_path(struct call_tree *tree, const struct profile *profile, const struct path *path,
		     bool invert)
{
	size_t known = arrlenu(path->functions), depth = known + (path->end == CHAIN_CUT);
	uint32_t node = 0;

	tally_add(&tree->nodes[node].total, path->tally);
	for (size_t step = 0; step < depth; step++) {
		size_t i = invert ? step : depth - 1 - step;
		const struct function *function =
			i < known ? &profile->functions[path->functions[i]] : NULL;

		node = find_node(tree, node, function ? function->name : intern_text(TREE_CUT),
				 function);
		tally_add(&tree->nodes[node].total, path->tally);
	}
	tally_add(&tree->nodes[node].self, path->tally);
}

void call_tree_add(struct call_tree *tree, const struct profile *profile, uint32_t event,
		   bool invert)
{
	find_node(tree, NO_INDEX, intern_text("all"), NULL);
	ARRAY_FOREACH(path, profile->paths)
		if (path_counts(path, event))
			add_path(tree, profile, path, invert);
}

static int by_name(const void *left, const void *right, void *context)
{
	const struct call_node *nodes = context;
	const struct call_node *a = &nodes[*(const uint32_t *)left],
			       *b = &nodes[*(const uint32_t *)right];

	return strcmp(a->name, b->name);
}

static int by_weight(const void *left, const void *right, void *context)
{
	const struct call_node *nodes = context;
	const struct call_node *a = &nodes[*(const uint32_t *)left],
			       *b = &nodes[*(const uint32_t *)right];

	return compare_u64(b->total.weight, a->total.weight) ?: strcmp(a->name, b->name);
}

static bool is_shown(const struct call_tree *tree, const struct call_node *node,
		     double percent_limit)
{
	double weight = (double)node->total.weight;

	return node != tree->nodes && weight > 0 &&
	       100 * weight >= percent_limit * (double)tree->nodes->total.weight;
}

void call_tree_sort(struct call_tree *tree, enum tree_order order, double percent_limit)
{
	uint32_t shown = 0;

	ARRAY_FOREACH(node, tree->nodes)
		if (is_shown(tree, node, percent_limit))
			tree->nodes[node->parent].count++;
	ARRAY_FOREACH(node, tree->nodes) {
		node->first = shown;
		shown += node->count;
		node->count = 0;
	}
	tree->order = allocate(shown, sizeof(*tree->order));
	ARRAY_FOREACH(node, tree->nodes)
		if (is_shown(tree, node, percent_limit)) {
			struct call_node *parent = &tree->nodes[node->parent];

			tree->order[parent->first + parent->count++] =
				(uint32_t)(node - tree->nodes);
		}
	ARRAY_FOREACH(node, tree->nodes)
		if (node->count > 1)
			qsort_r(&tree->order[node->first], node->count, sizeof(*tree->order),
				order == TREE_BY_NAME ? by_name : by_weight, tree->nodes);
}

void call_tree_free(struct call_tree *tree)
{
	arrfree(tree->nodes);
	free(tree->order);
	intern_free(&tree->keys);
}
