/* A document of counts.h as Markdown, for a comment on a pull request. */
#pragma once

#include <jansson.h>
#include <stdio.h>

void markdown_print(FILE *stream, const json_t *document);
