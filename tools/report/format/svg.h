/* Draws flame graphs as SVG. */
#pragma once

#include "tools/report/format/format.h"
#include "tools/report/profile/call_tree.h"

struct frame_style {
	uint32_t color;     /* 0xRRGGBB */
	const char *remark; /* for the tooltip, or NULL */
};

typedef struct frame_style frame_painter(void *context, const struct call_node *node);

static inline uint32_t rgb(unsigned red, unsigned green, unsigned blue)
{
	return red << 16 | green << 8 | blue;
}

/*
 * Draws one event under the `summary` lines, which are freed. The root is at the top, or one deep
 * chain would push all else off the screen.
 */
void draw_flame_graph(const struct report *report, struct fact *summary, frame_painter *paint,
		      void *context);
