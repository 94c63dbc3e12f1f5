/* Builds an unwind table, in which each distinct rule is stored once. */
#include "tools/unwind/rows.h"

#include <string.h>

#include "tools/lib/array.h"

#define RECENT_RULES 251 /* a prime, because offsets are multiples of 8 */

/* A rule's number is its index in the map, which keeps the order of insertion. */
struct numbered_rule {
	struct unwind_rule key;
};

struct rows {
	uint64_t base;
	uint32_t size;
	uint32_t filled; /* rows cover [0, filled) */
	struct numbered_rule *rules;
	uint32_t recent[RECENT_RULES]; /* rule numbers; this cache spares most hashing */
	struct unwind_row *list;
};

static uint32_t number_rule(struct rows *rows, const struct unwind_rule *rule)
{
	struct numbered_rule entry = {*rule};
	uint32_t slot = (uint32_t)rule->offset + (uint32_t)(rule->rbp * 7 + rule->rbx * 61);
	uint32_t *recent = &rows->recent[slot % RECENT_RULES];

	if (rows->rules && !memcmp(&rows->rules[*recent], rule, sizeof(*rule)))
		return *recent;
	if (hmgeti(rows->rules, entry.key) < 0)
		hmputs(rows->rules, entry);
	*recent = (uint32_t)hmgeti(rows->rules, entry.key);
	return *recent;
}

static void fill_to(struct rows *rows, uint32_t end, uint32_t rule)
{
	if (end <= rows->filled)
		return;
	if (!rows->list || arrlast(rows->list).rule != rule)
		arrput(rows->list, ((struct unwind_row){.start = rows->filled, .rule = rule}));
	rows->filled = end;
}

static uint32_t offset_of(const struct rows *rows, uint64_t address)
{
	return (uint32_t)min_u64(max_u64(address, rows->base) - rows->base, rows->size);
}

struct rows *rows_new(uint64_t base, uint32_t size)
{
	struct rows *rows = allocate(1, sizeof(*rows));

	rows->base = base;
	rows->size = size;
	number_rule(rows, &(struct unwind_rule){.kind = UNWIND_UNKNOWN});
	return rows;
}

void rows_add(struct rows *rows, uint64_t start, uint64_t end, const struct unwind_rule *rule)
{
	if (start >= end)
		return;
	fill_to(rows, offset_of(rows, start), 0);
	fill_to(rows, offset_of(rows, end), number_rule(rows, rule));
}

static void index_blocks(const struct unwind_table *table, uint32_t *blocks)
{
	const struct unwind_row *list = unwind_rows(table);
	uint32_t row = 0;

	for (size_t block = 0; block < unwind_block_count(table->size); block++) {
		while (row + 2 < table->row_count && list[row + 1].start <= block * UNWIND_BLOCK)
			row++;
		blocks[block] = row;
	}
}

struct unwind_table *rows_finish(struct rows *rows, size_t *bytes)
{
	fill_to(rows, rows->size, 0);
	arrput(rows->list, ((struct unwind_row){.start = rows->size}));

	size_t rule_bytes = hmlenu(rows->rules) * sizeof(struct unwind_rule);
	size_t row_bytes = arrlenu(rows->list) * sizeof(struct unwind_row);
	*bytes = unwind_table_size(rows->size, hmlenu(rows->rules), arrlenu(rows->list));

	struct unwind_table *table = allocate(*bytes, 1);
	*table = (struct unwind_table){.base = rows->base,
				       .size = rows->size,
				       .rule_count = (uint32_t)hmlen(rows->rules),
				       .row_count = (uint32_t)arrlen(rows->list)};
	memcpy(table->rules, rows->rules, rule_bytes);
	for (uint32_t i = 0; i < table->rule_count; i++)
		table->rules[i].is_plain = unwind_is_plain(&table->rules[i]);
	memcpy((void *)unwind_rows(table), rows->list, row_bytes);
	index_blocks(table, (uint32_t *)unwind_blocks(table));
	hmfree(rows->rules);
	arrfree(rows->list);
	free(rows);
	return table;
}
