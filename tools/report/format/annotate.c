/* Prints a function's source lines and instructions beside their measurements. */
#include "tools/report/format/annotate.h"

#include <inttypes.h>
#include <string.h>

#include "tools/lib/grouped.h"
#include "tools/report/format/source.h"
#include "tools/report/profile/rows.h"
#include "tools/report/symbols/disassemble.h"

#define CONTEXT_ROWS 4 /* shown on each side of a row that matters */
#define HOT_PERCENT  5 /* in red on a terminal */
#define MARK_WIDTH   15

/* A line of source, or an instruction. */
struct listing_row {
	struct mark mark;
	bool has_code;
	const char *text;
	struct source_frame outer; /* of an instruction; for inlined code, the outermost call */
};

static struct listing_row *list_instructions(const struct annotation *annotation)
{
	struct listed_instruction *list =
		disassemble(annotation->image, annotation->start, annotation->end);
	struct listing_row *entries = NULL;

	ARRAY_FOREACH(instruction, list) {
		struct listing_row entry = {0};
		struct source_frame *frames = NULL;

		lines_find(image_lines(annotation->image), instruction->address, true, &frames);
		entry.outer = arrlast(frames);
		entry.mark = annotation->measure(annotation->context, instruction->address,
						 instruction->size);
		entry.has_code = !entry.mark.unmeasured;
		entry.text = intern_owned(
			frames->file
				? format_text("%8" PRIx64 "  %-44s ; %s:%u", instruction->address,
					      instruction->text,
					      intern_safe(basename(frames->file)), frames->line)
				: format_text("%8" PRIx64 "  %s", instruction->address,
					      instruction->text));
		arrput(entries, entry);
		arrfree(frames);
	}
	arrfree(list);
	return entries;
}

/* The lines from `first` to `last`, as far as the file has them. */
static struct listing_row *read_source(const struct image *image, const char *path, size_t first,
				       size_t last)
{
	const char *found = source_find(image, path);
	const char **texts = found ? source_read(image, found, first, last) : NULL;
	struct listing_row *lines = NULL;

	if (!found)
		say("the source file %s is missing", path);
	for (size_t i = 0; i < arrlenu(texts); i++)
		arrput(lines, (struct listing_row){
				      .text = intern_format("%8zu  %s", first + i, texts[i])});
	arrfree(texts);
	return lines;
}

static bool is_in(const struct listing_row *instruction, const char *file)
{
	return instruction->outer.line && instruction->outer.file &&
	       strcmp(instruction->outer.file, file) == 0;
}

/*
 * Inlined code counts for the line that called it. In a coverage profile, a line's count is that of
 * its most executed instruction.
 */
static struct listing_row *list_source(const struct annotation *annotation,
				       const struct listing_row *instructions)
{
	const char *file = instructions->outer.file;
	size_t first = SIZE_MAX, last = 0;

	ARRAY_FOREACH(instruction, instructions)
		if (is_in(instruction, file)) {
			first = min_u64(first, instruction->outer.line);
			last = max_u64(last, instruction->outer.line);
		}
	first -= first > 1; /* the name is often on the line before the first code */
	struct listing_row *lines = read_source(annotation->image, file, first, last);

	ARRAY_FOREACH(instruction, instructions) {
		if (!is_in(instruction, file) || instruction->outer.line - first >= arrlenu(lines))
			continue;
		struct listing_row *line = &lines[instruction->outer.line - first];
		struct mark mark = instruction->mark;

		line->has_code |= instruction->has_code;
		line->mark.self = annotation->whole ? line->mark.self + mark.self
						    : max_u64(line->mark.self, mark.self);
		line->mark.total += mark.total;
	}
	return lines;
}

static void print_share(FILE *out, uint64_t weight, uint64_t whole)
{
	if (weight)
		fprintf(out, "%6.2f%% ", percent(weight, whole));
	else
		fprintf(out, "%7s ", "");
}

static void print_entry(FILE *out, const struct annotation *annotation,
			const struct listing_row *entry)
{
	struct mark mark = entry->mark;
	bool alarming = annotation->whole ? percent(mark.self, annotation->whole) >= HOT_PERCENT
					  : entry->has_code && !mark.self;
	bool red = alarming && wants_color(out);

	fputs(red ? "\033[31m" : "", out);
	if (annotation->whole) {
		print_share(out, mark.self, annotation->whole);
		print_share(out, mark.total, annotation->whole);
	} else if (entry->has_code) {
		fprintf(out, "%*s ", MARK_WIDTH, grouped(mark.self).text);
	} else {
		fprintf(out, "%*s ", MARK_WIDTH, "");
	}
	fprintf(out, "%s%s\n", entry->text, red ? "\033[m" : "");
}

static bool is_shown(const struct annotation *annotation, const struct listing_row *entries,
		     size_t index)
{
	for (size_t i = index - min_u64(index, CONTEXT_ROWS);
	     i <= index + CONTEXT_ROWS && i < arrlenu(entries); i++)
		if (!annotation->whole ||
		    percent(entries[i].mark.total, annotation->whole) >= annotation->percent_limit)
			return true;
	return false;
}

static void print_entries(FILE *out, const struct annotation *annotation,
			  const struct listing_row *entries, const char *column, const char *title)
{
	bool skipping = false;

	fprintf(out, "\n%*s %8s  %s\n", MARK_WIDTH, annotation->whole ? "Self   Total" : "Runs",
		column, title);
	for (size_t i = 0; i < arrlenu(entries); i++) {
		bool shown = is_shown(annotation, entries, i);

		if (shown)
			print_entry(out, annotation, &entries[i]);
		else if (!skipping)
			fprintf(out, "%*s %8s\n", MARK_WIDTH, "", "...");
		skipping = !shown;
	}
}

void print_annotation(FILE *out, const struct annotation *annotation)
{
	struct listing_row *instructions = list_instructions(annotation);

	if (!instructions)
		fatal("the code cannot be shown without %s as it was profiled",
		      annotation->image->label);
	struct listing_row *lines =
		instructions->outer.file ? list_source(annotation, instructions) : NULL;
	if (lines)
		print_entries(out, annotation, lines, "Line",
			      intern_safe(instructions->outer.file));
	print_entries(out, annotation, instructions, "Address", "Instruction");
	arrfree(lines);
	arrfree(instructions);
}
