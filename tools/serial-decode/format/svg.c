#include "tools/serial-decode/format/svg.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "tools/serial-decode/format/format.h"
#include "tools/serial-decode/format/summary.h"
#include "tools/serial-decode/profile/change.h"
#include "tools/serial-decode/profile/rows.h"

/* In pixels. */
#define WIDTH      1200
#define MARGIN     10
#define ROW        17
#define CHAR_WIDTH 7.25 /* of a monospaced font of 12 pixels */
#define PADDING    3

struct canvas {
	FILE *out;
	const struct call_tree *tree;
	bool compares;
	double scale; /* pixels for each unit of weight */
};

/* Writes at most `limit` characters as XML text, ending in ".." if there are more. */
static void put_text(FILE *out, const char *text, size_t limit)
{
	size_t length = 0, written = 0;

	for (const char *at = text; *at; at++)
		length += (*at & 0xc0) != 0x80;
	for (; *text; text++) {
		if ((*text & 0xc0) != 0x80 && length > limit && ++written > limit - 2) {
			fputs("..", out);
			return;
		}
		if (strchr("<>&", *text))
			fprintf(out, "&#%d;", *text);
		else
			fputc(*text, out);
	}
}

static uint32_t rgb(unsigned red, unsigned green, unsigned blue)
{
	return red << 16 | green << 8 | blue;
}

/* Warm for a program and green for the kernel, in a shade that follows from the name. */
static uint32_t color_by_name(const struct call_node *node)
{
	unsigned shade = 0;

	if (!node->function)
		return rgb(208, 208, 208);
	for (const char *at = node->name; *at; at++)
		shade = shade * 31 + (uint8_t)*at;
	shade %= 80;
	if ((int64_t)node->function->start < 0)
		return rgb(110 + shade, 190 + shade / 3, 130 + shade / 2);
	if (node->function->inlined)
		return rgb(255, 205 + shade / 3, 160);
	return rgb(245, 130 + shade, 70 + shade / 4);
}

static uint32_t color_by_change(const struct canvas *canvas, const struct call_node *node)
{
	const struct tally *all = canvas->tree->nodes->total;
	double now = (double)node->total[SIDE_NEW].weight,
	       before = (double)node->total[SIDE_OLD].weight;
	unsigned pale = 215 - (unsigned)(130 * fabs(now - before) / fmax(now, before));

	if (!change_is_real(node->total, all, arrlenu(canvas->tree->nodes)))
		return rgb(225, 225, 225);
	return now > before ? rgb(255, pale, pale) : rgb(pale, pale + 20, 255);
}

static void draw_frame(const struct canvas *canvas, const struct call_node *node, double x, int y)
{
	const struct tally *total = node->total;
	double width = (double)total[SIDE_NEW].weight * canvas->scale;
	size_t room = (size_t)(fmax(width - 2 * PADDING, 0) / CHAR_WIDTH);
	FILE *out = canvas->out;

	fputs("<g><title>", out);
	put_text(out, node->name, SIZE_MAX);
	fprintf(out, " (%" PRIu64 " samples, %.2f%%", total[SIDE_NEW].samples,
		percent(total[SIDE_NEW].weight, canvas->tree->nodes->total[SIDE_NEW].weight));
	if (canvas->compares)
		fprintf(out, ", %s", change_text(total));
	fprintf(out,
		")</title><rect x=\"%.2f\" y=\"%d\" width=\"%.2f\" height=\"%d\" fill=\"#%06x\"/>",
		x, y, width, ROW - 1,
		canvas->compares ? color_by_change(canvas, node) : color_by_name(node));
	if (room >= min_u64(strlen(node->name), strlen("a.."))) {
		fprintf(out, "<text x=\"%.2f\" y=\"%d\">", x + PADDING, y + ROW - 5);
		put_text(out, node->name, room);
		fputs("</text>", out);
	}
	fputs("</g>\n", out);
}

static void draw_subtree(const struct canvas *canvas, const struct call_node *node, double x, int y)
{
	draw_frame(canvas, node, x, y);
	for (uint32_t i = 0; i < node->count; i++) {
		const struct call_node *child = call_tree_child(canvas->tree, node, i);

		draw_subtree(canvas, child, x, y + ROW);
		x += (double)child->total[SIDE_NEW].weight * canvas->scale;
	}
}

static size_t count_levels(const struct call_tree *tree, const struct call_node *node)
{
	size_t below = 0;

	for (uint32_t i = 0; i < node->count; i++)
		below = max_u64(below, count_levels(tree, call_tree_child(tree, node, i)));
	return below + 1;
}

void draw_flame_graph(FILE *out, const struct call_tree *tree, struct fact *summary)
{
	const struct tally *all = tree->nodes->total;
	struct canvas canvas = {out, tree, all[SIDE_OLD].samples,
				(WIDTH - 2.0 * MARGIN) / (double)max_u64(all[SIDE_NEW].weight, 1)};
	int height = 3 * MARGIN + ROW * (int)(arrlenu(summary) + count_levels(tree, tree->nodes));
	int y = MARGIN - 4;

	fprintf(out,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
		"viewBox=\"0 0 %d %d\" font-family=\"monospace\" font-size=\"12\">\n"
		"<style>g rect { stroke: white; stroke-width: 0.3 } g:hover rect { stroke: black; "
		"stroke-width: 1 }</style>\n"
		"<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n",
		WIDTH, height, WIDTH, height);
	ARRAY_FOREACH(line, summary) {
		y += ROW;
		fprintf(out,
			"<text x=\"%d\" y=\"%d\" font-weight=\"bold\">%s</text><text x=\"%d\" "
			"y=\"%d\">",
			MARGIN, y, line->key, 8 * MARGIN, y);
		put_text(out, line->value, (size_t)((WIDTH - 9 * MARGIN) / CHAR_WIDTH));
		fputs("</text>\n", out);
	}
	if (all[SIDE_NEW].weight)
		draw_subtree(&canvas, tree->nodes, MARGIN, y + MARGIN);
	fputs("</svg>\n", out);
	arrfree(summary);
}

void write_svg(const struct report *report)
{
	struct call_tree tree = {0};

	call_tree_add(&tree, report->profile, report->event, SIDE_NEW, report->invert);
	call_tree_sort(&tree, TREE_BY_NAME, report->percent_limit);
	draw_flame_graph(report->out, &tree, summary_of(report->profile, report->event));
	call_tree_free(&tree);
}
