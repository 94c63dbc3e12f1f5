/* The names that a JIT compiler writes for perf: lines of START SIZE NAME, in hexadecimal. */
#include <string.h>

#include "tools/lib/array.h"
#include "tools/lib/intern.h"
#include "tools/report/symbols/symbol.h"

static void add_line(struct symbol **symbols, char *line)
{
	uint64_t start = strtoull(line, &line, 16), size = strtoull(line, &line, 16);

	line[strcspn(line, "\r\n")] = '\0';
	if (start + size > start && *line == ' ' && line[1])
		arrput(*symbols, ((struct symbol){.start = start,
						  .end = start + size,
						  .name = intern_text(line + 1)}));
}

/* The map has no times, so an address that was reused for other code gets no name. */
static struct symbol *join_overlaps(const struct symbol *all)
{
	struct symbol *symbols = NULL;

	ARRAY_FOREACH(next, all) {
		struct symbol *last = symbols ? &arrlast(symbols) : NULL;

		if (!last || next->start >= last->end) {
			arrput(symbols, *next);
			continue;
		}
		last->end = max_u64(last->end, next->end);
		last->name = last->name == next->name ? last->name : NULL;
	}
	return symbols;
}

struct symbol *symbols_from_map(FILE *map)
{
	struct symbol *all = NULL;
	char *line = NULL;

	for (size_t room = 0; getline(&line, &room, map) > 0;)
		add_line(&all, line);
	free(line);
	symbols_sort(all);
	struct symbol *symbols = join_overlaps(all);
	arrfree(all);
	return symbols;
}
