/* One line for each distinct chain: its functions from the outermost in, and its samples. */
#include <inttypes.h>
#include <string.h>

#include "tools/report/format/format.h"
#include "tools/report/profile/call_tree.h"

struct folder {
	FILE *out;
	struct call_tree tree;
	char *line;
	struct tally written;
};

/*
 * The period may vary, so a chain's count is its share of the weight times the number of samples.
 * Rounding the running sum keeps the total exact. With a fixed period, the count is simply the
 * chain's own samples.
 */
static uint64_t take_count(struct folder *folder, uint64_t weight)
{
	struct tally all = folder->tree.nodes->total;
	uint64_t before = folder->written.samples;

	folder->written.weight += weight;
	folder->written.samples =
		(uint64_t)(((unsigned __int128)folder->written.weight * all.samples +
			    all.weight / 2) /
			   all.weight);
	return folder->written.samples - before;
}

static void fold_children(struct folder *folder, const struct call_node *parent)
{
	size_t start = arrlenu(folder->line);

	for (uint32_t i = 0; i < parent->count; i++) {
		const struct call_node *node = call_tree_child(&folder->tree, parent, i);
		size_t length = strlen(node->name);
		char *name = memcpy(arraddnptr(folder->line, length), node->name, length);
		uint64_t count = node->self.weight ? take_count(folder, node->self.weight) : 0;

		for (char *at = name; (at = memchr(at, ';', (size_t)(name + length - at)));)
			*at = ':';
		if (count) {
			fwrite(folder->line, 1, start + length, folder->out);
			fprintf(folder->out, " %" PRIu64 "\n", count);
		}
		arrput(folder->line, ';');
		fold_children(folder, node);
		arrsetlen(folder->line, start);
	}
}

void write_folded(const struct report *report)
{
	struct folder folder = {.out = report->out};

	call_tree_add(&folder.tree, report->profile, report->event, report->invert);
	call_tree_sort(&folder.tree, TREE_BY_NAME, report->percent_limit);
	fold_children(&folder, folder.tree.nodes);
	arrfree(folder.line);
	call_tree_free(&folder.tree);
}
