/* Flame graphs. */
#pragma once

#include "tools/serial-decode/profile/call_tree.h"

/*
 * Draws a sorted tree under the `summary` lines, which are freed. The root is at the top, or one
 * deep chain would push all else off the screen. If the tree has an old side, colours show change.
 */
void draw_flame_graph(FILE *out, const struct call_tree *tree, struct fact *summary);
