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

size_t count_up_to(const uint64_t *keys, size_t count, size_t stride, uint64_t address)
{
	size_t low = 0, high = count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (keys[middle * stride] <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

const struct symbol *symbols_find(const struct symbol *symbols, uint64_t address)
{
	size_t count = COUNT_UP_TO(symbols, start, address);

	return count && address < symbols[count - 1].end ? &symbols[count - 1] : NULL;
}

void symbols_narrow(const struct symbol *symbols, uint64_t address, struct symbol *gap)
{
	size_t count = COUNT_UP_TO(symbols, start, address);
	const struct symbol *before = count ? &symbols[count - 1] : NULL;

	if (before)
		gap->start =
			max_u64(gap->start, address < before->end ? before->start : before->end);
	if (count < arrlenu(symbols))
		gap->end = min_u64(gap->end, symbols[count].start);
}
