#include "tools/bareprof/unwind/rows.h"

#include <libiberty/libiberty.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>
#define HASH_FUNCTION(key, size, hash) ((hash) = (unsigned)XXH3_64bits(key, size))
#include <uthash.h>

struct numbered_rule {
	struct unwind_rule rule;
	uint32_t number;
	UT_hash_handle hh;
};

struct rows {
	uint64_t base;
	uint32_t size;
	uint32_t filled; /* rows cover [0, filled) */
	struct numbered_rule *rules;
	struct unwind_row *list;
	size_t count, capacity;
};

static uint32_t number_rule(struct rows *rows, const struct unwind_rule *rule)
{
	struct numbered_rule *entry;

	HASH_FIND(hh, rows->rules, rule, sizeof(*rule), entry);
	if (!entry) {
		entry = XCNEW(struct numbered_rule);
		entry->rule = *rule;
		entry->number = HASH_COUNT(rows->rules);
		HASH_ADD(hh, rows->rules, rule, sizeof(*rule), entry);
	}
	return entry->number;
}

static void append(struct rows *rows, uint32_t start, uint32_t rule)
{
	if (rows->count == rows->capacity) {
		rows->capacity = 2 * rows->capacity + KIB;
		rows->list = XRESIZEVEC(struct unwind_row, rows->list, rows->capacity);
	}
	rows->list[rows->count++] = (struct unwind_row){.start = start, .rule = rule};
}

static void fill_to(struct rows *rows, uint32_t end, uint32_t rule)
{
	if (end <= rows->filled)
		return;
	if (!rows->count || rows->list[rows->count - 1].rule != rule)
		append(rows, rows->filled, rule);
	rows->filled = end;
}

static uint32_t offset_of(const struct rows *rows, uint64_t address)
{
	return (uint32_t)min_u64(max_u64(address, rows->base) - rows->base, rows->size);
}

struct rows *rows_new(uint64_t base, uint32_t size)
{
	struct rows *rows = XCNEW(struct rows);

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

static void move_rules(struct rows *rows, struct unwind_table *table)
{
	struct numbered_rule *entry = rows->rules;

	HASH_CLEAR(hh, rows->rules);
	while (entry) {
		struct numbered_rule *next = entry->hh.next;

		table->rules[entry->number] = entry->rule;
		free(entry);
		entry = next;
	}
}

static void index_blocks(const struct rows *rows, uint32_t *blocks)
{
	uint32_t row = 0;

	for (size_t block = 0; block < unwind_block_count(rows->size); block++) {
		while (row + 2 < rows->count && rows->list[row + 1].start <= block * UNWIND_BLOCK)
			row++;
		blocks[block] = row;
	}
}

struct unwind_table *rows_finish(struct rows *rows, size_t *bytes)
{
	fill_to(rows, rows->size, 0);
	append(rows, rows->size, 0);

	struct unwind_table header = {.base = rows->base,
				      .size = rows->size,
				      .rule_count = HASH_COUNT(rows->rules),
				      .row_count = (uint32_t)rows->count};
	*bytes = sizeof(header) + header.rule_count * sizeof(struct unwind_rule) +
		 unwind_block_count(rows->size) * sizeof(uint32_t) +
		 rows->count * sizeof(struct unwind_row);

	struct unwind_table *table = xmalloc(*bytes);
	*table = header;
	move_rules(rows, table);
	index_blocks(rows, (uint32_t *)unwind_blocks(table));
	memcpy((void *)unwind_rows(table), rows->list, rows->count * sizeof(struct unwind_row));
	free(rows->list);
	free(rows);
	return table;
}
