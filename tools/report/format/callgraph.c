/* The tree of calls, as text. */

#include "tools/lib/grouped.h"
#include "tools/report/format/format.h"
#include "tools/report/format/summary.h"
#include "tools/report/profile/call_tree.h"
#include "tools/report/profile/rows.h"

static void print_children(FILE *out, const struct call_tree *tree, const struct call_node *parent,
			   int depth)
{
	uint64_t whole = tree->nodes->total.weight;

	for (uint32_t i = 0; i < parent->count; i++) {
		const struct call_node *node = call_tree_child(tree, parent, i);
		struct tally total = node->total;

		fprintf(out, "%6.2f%% %6.2f%% %9s  %*s%s%s\n", percent(total.weight, whole),
			percent(node->self.weight, whole), grouped(total.samples).text, 2 * depth,
			"", node->name,
			node->function && node->function->inlined ? " (inlined)" : "");
		print_children(out, tree, node, depth + 1);
	}
}

void write_callgraph(const struct report *report)
{
	struct call_tree tree = {0};

	call_tree_add(&tree, report->profile, report->event, report->invert);
	call_tree_sort(&tree, TREE_BY_WEIGHT, report->percent_limit);
	summary_print(report->out, "", summary_of(report->profile, report->event));
	fprintf(report->out, "\n%7s %7s %9s  Function, and below it %s", "Total",
		report->invert ? "Ends" : "Self", "Samples",
		report->invert ? "its callers" : "what it calls");
	if (report->percent_limit > 0)
		fprintf(report->out, " (from %g%%)", report->percent_limit);
	fputc('\n', report->out);
	print_children(report->out, &tree, tree.nodes, 0);
	call_tree_free(&tree);
}
