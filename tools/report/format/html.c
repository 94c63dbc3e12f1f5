/* One page that needs nothing else: page.html, then the report as JSON, then page.js. */
#include "tools/report/format/format.h"

#define INCLUDE_TEXT(name, file)                             \
	extern const char(name)[];                           \
	__asm__(".pushsection .rodata\n" #name ":\n"         \
		".incbin \"tools/report/format/" file "\"\n" \
		".byte 0\n.popsection")

INCLUDE_TEXT(page_html, "page.html");
INCLUDE_TEXT(page_script, "page.js");

void write_html(const struct report *report)
{
	fprintf(report->out, "%s<script id=\"report\" type=\"application/json\">", page_html);
	print_report_json(report);
	fprintf(report->out, "</script>\n<script>\n%s</script>\n", page_script);
}
