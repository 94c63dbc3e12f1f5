/* lcov's tracefile: the functions, branches and lines of each source file. */
#include <inttypes.h>

#include "tools/serial-decode/cover/formats.h"
#include "tools/serial-decode/cover/walk.h"

enum entry_kind {
	ENTRY_FUNCTION,
	ENTRY_BRANCH,
	ENTRY_LINE
};

struct entry {
	const char *file;
	enum entry_kind kind;
	uint32_t line;
	size_t serial;
	size_t function; /* which copy of the line: templates and inlining make several */
	uint64_t count, taken;
	const char *name;
};

struct tracefile {
	struct entry *entries;
	struct source_frame *frames;
	size_t function_count;
};

static void add_entry(struct tracefile *tracefile, struct entry entry, enum entry_kind kind)
{
	struct entry *last = tracefile->entries ? &arrlast(tracefile->entries) : NULL;

	if (last && kind == ENTRY_LINE && last->kind == ENTRY_LINE && last->line == entry.line &&
	    last->file == entry.file && last->count == entry.count)
		return;
	entry.kind = kind;
	entry.serial = arrlenu(tracefile->entries);
	entry.function = tracefile->function_count;
	arrput(tracefile->entries, entry);
}

static void add_function(void *context, const struct covered_function *function)
{
	struct tracefile *tracefile = context;
	struct lines *lines = image_lines(function->file->image);

	tracefile->function_count++;
	ARRAY_FOREACH(instruction, function->instructions) {
		lines_find(lines, instruction->address, false, &tracefile->frames);
		struct source_frame source = arrpop(tracefile->frames);
		struct entry entry = {.file = source.file,
				      .line = source.line,
				      .count = instruction->count,
				      .taken = instruction->taken,
				      .name = function->symbol.name};

		if (!source.file || !source.line)
			continue;
		if (instruction->address == function->symbol.start && entry.name)
			add_entry(tracefile, entry, ENTRY_FUNCTION);
		if (instruction->is_conditional)
			add_entry(tracefile, entry, ENTRY_BRANCH);
		add_entry(tracefile, entry, ENTRY_LINE);
	}
}

static int compare_files(const struct entry *a, const struct entry *b)
{
	return a->file == b->file ? 0 : strcmp(a->file, b->file);
}

static int compare_entries(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;

	return compare_files(a, b) ?: compare_u64(a->kind, b->kind) ?: compare_u64(a->line, b->line) ?: compare_u64(a->serial, b->serial);
}

static void print_functions(FILE *out, const struct entry *first, const struct entry *end)
{
	size_t hit = 0;

	for (const struct entry *entry = first; entry < end; entry++)
		fprintf(out, "FN:%u,%s\n", entry->line, intern_safe(entry->name));
	for (const struct entry *entry = first; entry < end; entry++) {
		fprintf(out, "FNDA:%" PRIu64 ",%s\n", entry->count, intern_safe(entry->name));
		hit += entry->count > 0;
	}
	fprintf(out, "FNF:%td\nFNH:%zu\n", end - first, hit);
}

/* Branch 0 of a jump falls through, and branch 1 is taken. */
static void print_branches(FILE *out, const struct entry *first, const struct entry *end)
{
	size_t hit = 0, block = 0;

	for (const struct entry *entry = first; entry < end; entry++) {
		uint64_t ways[] = {entry->count - entry->taken, entry->taken};

		block = entry > first && entry[-1].line == entry->line ? block + 1 : 0;
		for (size_t way = 0; way < COUNT_OF(ways); way++) {
			fprintf(out, "BRDA:%u,%zu,%zu,", entry->line, block, way);
			if (entry->count)
				fprintf(out, "%" PRIu64 "\n", ways[way]);
			else
				fputs("-\n", out);
			hit += ways[way] > 0;
		}
	}
	fprintf(out, "BRF:%td\nBRH:%zu\n", 2 * (end - first), hit);
}

/* In each function a line ran as often as its busiest instruction. */
static void print_lines(FILE *out, const struct entry *entry, const struct entry *end)
{
	size_t found = 0, hit = 0;

	for (uint64_t sum = 0, most = 0; entry < end; entry++) {
		bool ends_line = entry + 1 == end || entry[1].line != entry->line;

		most = max_u64(most, entry->count);
		if (ends_line || entry[1].function != entry->function) {
			sum += most;
			most = 0;
		}
		if (ends_line) {
			fprintf(out, "DA:%u,%" PRIu64 "\n", entry->line, sum);
			found++;
			hit += sum > 0;
			sum = 0;
		}
	}
	fprintf(out, "LF:%zu\nLH:%zu\n", found, hit);
}

/* Returns the first entry of the next file. */
static const struct entry *print_file(FILE *out, const struct entry *first, const struct entry *end)
{
	static void (*const print[])(FILE *, const struct entry *,
				     const struct entry *) = {[ENTRY_FUNCTION] = print_functions,
							      [ENTRY_BRANCH] = print_branches,
							      [ENTRY_LINE] = print_lines};
	const struct entry *next = first;

	fprintf(out, "TN:\nSF:%s\n", intern_safe(first->file));
	for (size_t kind = 0; kind < COUNT_OF(print); kind++) {
		const struct entry *start = next;

		while (next < end && next->kind == kind && !compare_files(next, first))
			next++;
		print[kind](out, start, next);
	}
	fputs("end_of_record\n", out);
	return next;
}

void write_lcov(const struct report *report)
{
	struct coverage *coverage = coverage_require(report->path, report->options.root);
	struct tracefile tracefile = {0};

	coverage_walk(coverage, add_function, &tracefile);
	if (!tracefile.entries)
		fatal("the traced code has no line information; build it with -g");
	ARRAY_SORT(tracefile.entries, compare_entries);

	const struct entry *end = tracefile.entries + arrlen(tracefile.entries);
	for (const struct entry *next = tracefile.entries; next < end;)
		next = print_file(report->out, next, end);
	arrfree(tracefile.entries);
	arrfree(tracefile.frames);
	coverage_free(coverage);
}
