#include "tools/serial-decode/symbols/symbol.h"

#include "tools/serial-decode/array.h"

static int by_start(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;

	return compare_u64(a->start, b->start) ?: compare_u64(a->end, b->end);
}

void symbols_sort(struct symbol *symbols)
{
	ARRAY_SORT(symbols, by_start);
}

const struct symbol *symbols_find(const struct symbol *symbols, uint64_t address)
{
	size_t low = 0, high = arrlenu(symbols);

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (symbols[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low && address < symbols[low - 1].end ? &symbols[low - 1] : NULL;
}
