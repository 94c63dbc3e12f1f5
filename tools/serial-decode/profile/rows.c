#include "tools/serial-decode/profile/rows.h"

#include <string.h>

struct sums {
	struct row *rows;             /* one for each function */
	const struct stack **counted; /* the last stack that was added to each */
};

static struct sums sums_new(const struct profile *profile)
{
	size_t count = arrlenu(profile->functions);

	return (struct sums){allocate(count, sizeof(struct row)), allocate(count, sizeof(void *))};
}

static void add_once(struct sums *sums, uint32_t function, const struct stack *stack)
{
	if (sums->counted[function] != stack)
		tally_add(&sums->rows[function].total, stack->tally);
	sums->counted[function] = stack;
}

static int by_weight(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	return compare_u64(b->self.weight, a->self.weight)
		?: compare_u64(b->total.weight, a->total.weight) ?: strcmp(a->function->name, b->function->name);
}

void rows_sort(struct row *rows)
{
	ARRAY_SORT(rows, by_weight);
}

static struct row *sums_finish(const struct profile *profile, struct sums *sums, bool all_self)
{
	struct row *rows = NULL;

	for (size_t i = 0; i < arrlenu(profile->functions); i++) {
		struct row row = sums->rows[i];

		row.function = &profile->functions[i];
		if (all_self)
			row.self = row.total;
		if (row.total.samples)
			arrput(rows, row);
	}
	rows_sort(rows);
	free(sums->rows);
	free(sums->counted);
	return rows;
}

struct row *profile_rows(const struct profile *profile, uint32_t event)
{
	struct sums sums = sums_new(profile);

	ARRAY_FOREACH(stack, profile->stacks) {
		if (!stack_counts(stack, event))
			continue;
		tally_add(&sums.rows[stack->functions[0]].self, stack->tally);
		ARRAY_FOREACH(function, stack->functions)
			add_once(&sums, *function, stack);
	}
	return sums_finish(profile, &sums, false);
}

struct row *profile_neighbours(const struct profile *profile, uint32_t event, const char *name,
			       bool callers)
{
	struct sums sums = sums_new(profile);

	ARRAY_FOREACH(stack, profile->stacks)
		for (size_t i = 1; stack_counts(stack, event) && i < arrlenu(stack->functions);
		     i++) {
			uint32_t callee = stack->functions[i - 1], caller = stack->functions[i];

			if (function_is_named(&profile->functions[callers ? callee : caller], name))
				add_once(&sums, callers ? caller : callee, stack);
		}
	return sums_finish(profile, &sums, true);
}
