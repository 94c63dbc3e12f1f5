/* Flame graphs. */
#pragma once

#include "tools/serial-decode/profile/call_tree.h"

/*
 * Draws a sorted tree under the `summary` lines, which are freed. If the tree has an old side,
 * colours show how each frame has changed since.
 */
void draw_flame_graph(FILE *out, const struct call_tree *tree, struct fact *summary);
