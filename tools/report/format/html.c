/* Writes one page that needs nothing else: the files of page/, with the data among them. */
#include "tools/report/format/html.h"

#include "tools/report/format/embedded.h"

EMBED_TEXT(page_markup, "page.html");
EMBED_TEXT(page_style, "page.css");
EMBED_TEXT(page_elements, "elements.js");
EMBED_TEXT(page_data, "data.js");
EMBED_TEXT(page_view, "view.js");
EMBED_TEXT(page_sums, "sums.js");
EMBED_TEXT(page_search, "search.js");
EMBED_TEXT(page_timeline, "timeline.js");
EMBED_TEXT(page_threads, "threads.js");
EMBED_TEXT(page_colours, "colours.js");
EMBED_TEXT(page_frames, "frames.js");
EMBED_TEXT(page_flame, "flame.js");
EMBED_TEXT(page_functions, "functions.js");
EMBED_TEXT(page_detail, "detail.js");
EMBED_TEXT(page_changes, "changes.js");
EMBED_TEXT(page_memory, "memory.js");
EMBED_TEXT(page_main, "main.js");

void print_page(FILE *out, json_t *data)
{
	static const char *const scripts[] = {
		page_elements,  page_data,    page_view,    page_sums,   page_search,
		page_timeline,  page_threads, page_colours, page_frames, page_flame,
		page_functions, page_detail,  page_changes, page_memory, page_main,
	};

	fprintf(out, "%s<style>\n%s</style>\n<script id=\"data\" type=\"application/json\">",
		page_markup, page_style);
	print_json(out, data);
	fputs("</script>\n<script>\n'use strict';\n", out);
	for (size_t i = 0; i < COUNT_OF(scripts); i++)
		fputs(scripts[i], out);
	fputs("</script>\n", out);
}

void write_html(const struct report *report)
{
	print_page(report->out, json_pack("{s[o]}", "profiles", page_profile_json(report, NULL)));
}
