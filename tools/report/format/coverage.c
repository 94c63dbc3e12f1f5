/* Writes the `coverage` format, which shows how much of each function was executed. */

#include "tools/report/format/coverage.h"
#include "tools/lib/grouped.h"
#include "tools/report/cover/walk.h"

struct fraction {
	uint64_t hit, all;
};

struct function_row {
	const char *name;
	uint64_t calls, executed;
	struct fraction instructions;
	struct fraction branches; /* each conditional jump has two ways to go */
};

struct coverage_table {
	struct function_row *rows;
	struct function_row total;
	struct fraction functions;
};

static void add_instruction(struct function_row *row, const struct covered_instruction *instruction)
{
	row->executed += instruction->count;
	row->instructions.all++;
	row->instructions.hit += instruction->count > 0;
	if (instruction->is_conditional) {
		row->branches.all += 2;
		row->branches.hit += instruction->taken > 0;
		row->branches.hit += instruction->taken < instruction->count;
	}
}

static void add_function(void *context, const struct covered_function *function)
{
	struct coverage_table *table = context;
	struct function_row row = {.calls = function->calls};

	ARRAY_FOREACH(instruction, function->instructions) {
		add_instruction(&row, instruction);
		add_instruction(&table->total, instruction);
	}
	table->functions.all++;
	table->functions.hit += row.executed > 0;
	arrput(table->rows, row);
}

static double share(struct fraction part)
{
	return part.all ? 100.0 * (double)part.hit / (double)part.all : 100;
}

static void print_total(FILE *out, const char *name, struct fraction part)
{
	fprintf(out, "%-13s %s of %s (%.1f%%)\n", name, grouped(part.hit).text,
		grouped(part.all).text, share(part));
}

static struct function_row *print_totals(FILE *out, const struct coverage *coverage)
{
	struct coverage_table table = {0};

	coverage_walk(coverage, add_function, &table);
	ARRAY_FOREACH(file, coverage->files)
		fprintf(out, "%-13s %s\n", "File", file->image->label);
	fprintf(out, "%-13s %s instructions, by a trap at each %s\n", "Traced",
		grouped(table.total.executed).text,
		coverage->method == COVER_BY_BATCH    ? "batch of branches"
		: coverage->method == COVER_BY_BRANCH ? "taken branch"
						      : "instruction");
	if (coverage->trouble)
		fprintf(out, "%-13s %s\n", "Incomplete", coverage->trouble);
	print_total(out, "Functions", table.functions);
	print_total(out, "Instructions", table.total.instructions);
	print_total(out, "Branches", table.total.branches);
	return table.rows;
}

void print_coverage_totals(FILE *out, const struct coverage *coverage)
{
	struct function_row *rows = print_totals(out, coverage);

	arrfree(rows);
}

static int compare_rows(const void *left, const void *right)
{
	const struct function_row *a = left, *b = right;

	return compare_u64(b->executed, a->executed) ?: strcmp(a->name, b->name);
}

static void print_part(FILE *out, struct fraction part)
{
	if (part.all)
		fprintf(out, " %6s/%-6s %5.1f%%", grouped(part.hit).text, grouped(part.all).text,
			share(part));
	else
		fprintf(out, " %20s", "-");
}

void write_coverage(const struct report *report)
{
	struct coverage *coverage = coverage_require(report->path, report->options.root);
	struct function_row *rows = print_totals(report->out, coverage);
	struct function_name *names = coverage_names(coverage, report->options.full_names);

	ARRAY_FOREACH(row, rows)
		row->name = names[row - rows].shown;
	arrfree(names);
	ARRAY_SORT(rows, compare_rows);
	fprintf(report->out, "\n%12s %10s %20s %20s  %s\n", "Executed", "Calls", "Instructions",
		"Branches", "Function");
	ARRAY_FOREACH(row, rows) {
		fprintf(report->out, "%12s %10s", grouped(row->executed).text,
			grouped(row->calls).text);
		print_part(report->out, row->instructions);
		print_part(report->out, row->branches);
		fprintf(report->out, "  %s\n", row->name);
	}
	arrfree(rows);
	coverage_free(coverage);
}
