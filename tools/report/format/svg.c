/* Lays out a call tree as a flame graph. */
#include "tools/report/format/svg.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "tools/lib/grouped.h"
#include "tools/report/format/embedded.h"
#include "tools/report/format/summary.h"
#include "tools/report/profile/rows.h"

/* These sizes are in pixels. */
#define WIDTH      1200
#define MARGIN     10
#define ROW        17
#define CHAR_WIDTH 7.25 /* of a monospaced font of 12 pixels */
#define PADDING    3

EMBED_TEXT(svg_script, "svg.js");

struct canvas {
	FILE *out;
	const struct call_tree *tree;
	frame_painter *paint;
	void *context;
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

/* Picks a warm colour for a program and green for the kernel. The name decides the shade. */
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

static struct frame_style paint_by_name(void *context, const struct call_node *node)
{
	(void)context;
	return (struct frame_style){.color = color_by_name(node)};
}

/* `left` is the weight of all that lies to the left of the frame. */
static void draw_frame(const struct canvas *canvas, const struct call_node *node, uint64_t left,
		       int y)
{
	struct frame_style style = canvas->paint(canvas->context, node);
	double x = MARGIN + (double)left * canvas->scale;
	double width = (double)node->total.weight * canvas->scale;
	size_t room = (size_t)(fmax(width - 2 * PADDING, 0) / CHAR_WIDTH);
	FILE *out = canvas->out;

	fprintf(out, "<g data-weight=\"%" PRIu64 "\" data-left=\"%" PRIu64 "\"><title>",
		node->total.weight, left);
	put_text(out, node->name, SIZE_MAX);
	fprintf(out, " (%s samples, %.2f%%", grouped(node->total.samples).text,
		percent(node->total.weight, canvas->tree->nodes->total.weight));
	if (style.remark)
		fprintf(out, ", %s", style.remark);
	fprintf(out,
		")</title><rect x=\"%.2f\" y=\"%d\" width=\"%.2f\" height=\"%d\" fill=\"#%06x\"/>",
		x, y, width, ROW - 1, style.color);
	if (room >= min_u64(strlen(node->name), strlen("a.."))) {
		fprintf(out, "<text x=\"%.2f\" y=\"%d\">", x + PADDING, y + ROW - 5);
		put_text(out, node->name, room);
		fputs("</text>", out);
	}
	fputs("</g>\n", out);
}

static void draw_subtree(const struct canvas *canvas, const struct call_node *node, uint64_t left,
			 int y)
{
	draw_frame(canvas, node, left, y);
	for (uint32_t i = 0; i < node->count; i++) {
		const struct call_node *child = call_tree_child(canvas->tree, node, i);

		draw_subtree(canvas, child, left, y + ROW);
		left += child->total.weight;
	}
}

static size_t count_levels(const struct call_tree *tree, const struct call_node *node)
{
	size_t below = 0;

	for (uint32_t i = 0; i < node->count; i++)
		below = max_u64(below, count_levels(tree, call_tree_child(tree, node, i)));
	return below + 1;
}

static void draw_page(struct canvas canvas, const struct fact *summary)
{
	const struct call_tree *tree = canvas.tree;
	FILE *out = canvas.out;
	int height =
		3 * MARGIN + ROW * (int)(arrlenu(summary) + 1 + count_levels(tree, tree->nodes));
	int y = MARGIN - 4;

	fprintf(out,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
		"viewBox=\"0 0 %d %d\" font-family=\"monospace\" font-size=\"12\">\n"
		"<style>g rect { stroke: white; stroke-width: 0.3 } g:hover rect { stroke: black; "
		"stroke-width: 1 } g, .control { cursor: pointer } .control { fill: #05b; "
		"text-decoration: underline } .match rect { fill: #d9a0f5 }</style>\n"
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
	y += ROW;
	fprintf(out, "<text id=\"controls\" x=\"%d\" y=\"%d\"/>\n", MARGIN, y);
	if (tree->nodes->total.weight)
		draw_subtree(&canvas, tree->nodes, 0, y + MARGIN);
	fprintf(out, "<script><![CDATA[\n%s]]></script>\n</svg>\n", svg_script);
}

void draw_flame_graph(const struct report *report, struct fact *summary, frame_painter *paint,
		      void *context)
{
	struct call_tree tree = {0};

	call_tree_add(&tree, report->profile, report->event, report->invert);
	call_tree_sort(&tree, TREE_BY_NAME, report->percent_limit);
	double scale = (WIDTH - 2.0 * MARGIN) / (double)max_u64(tree.nodes->total.weight, 1);
	draw_page((struct canvas){report->out, &tree, paint, context, scale}, summary);
	call_tree_free(&tree);
	arrfree(summary);
}

void write_svg(const struct report *report)
{
	draw_flame_graph(report, summary_of(report->profile, report->event), paint_by_name, NULL);
}
