/* A small font for printable ASCII. */
#pragma once

#include "common/base.h"

#define FONT_WIDTH  5
#define FONT_HEIGHT 8

bool font_has_dot(char c, uint32_t x, uint32_t y);
