/* Sorts and searches arrays of symbols. */
#include "tools/report/symbols/symbol.h"

#include "tools/lib/array.h"

static int by_start(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;

	return compare_u64(a->start, b->start) ?: compare_u64(a->end, b->end);
}

void symbols_sort(struct symbol *symbols)
{
	ARRAY_SORT(symbols, by_start);
}

/* How many start at or before `address`. */
static size_t count_up_to(const struct symbol *symbols, uint64_t address)
{
	size_t low = 0, high = arrlenu(symbols);

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (symbols[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

const struct symbol *symbols_find(const struct symbol *symbols, uint64_t address)
{
	size_t count = count_up_to(symbols, address);

	return count && address < symbols[count - 1].end ? &symbols[count - 1] : NULL;
}

void symbols_narrow(const struct symbol *symbols, uint64_t address, struct symbol *gap)
{
	size_t count = count_up_to(symbols, address);
	const struct symbol *before = count ? &symbols[count - 1] : NULL;

	if (before)
		gap->start =
			max_u64(gap->start, address < before->end ? before->start : before->end);
	if (count < arrlenu(symbols))
		gap->end = min_u64(gap->end, symbols[count].start);
}
