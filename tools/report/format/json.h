/* The whole report as JSON, which the HTML page also holds. */
#pragma once

#include "tools/report/format/format.h"

/* No '<' is written as such, so the text is also safe inside a <script> element. */
void print_report_json(const struct report *report);
