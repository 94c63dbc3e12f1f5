/* Sums the self and total weight of each function. */
#include "tools/report/profile/rows.h"

#include <string.h>

struct sums {
	struct row *rows;            /* one for each function */
	const struct path **counted; /* the last path that was added to each */
};

static struct sums sums_new(const struct profile *profile)
{
	size_t count = arrlenu(profile->functions);

	return (struct sums){allocate(count, sizeof(struct row)), allocate(count, sizeof(void *))};
}

static void add_once(struct sums *sums, uint32_t function, const struct path *path)
{
	if (sums->counted[function] != path)
		tally_add(&sums->rows[function].total, path->tally);
	sums->counted[function] = path;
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

	ARRAY_FOREACH(path, profile->paths) {
		if (!path_counts(path, event))
			continue;
		tally_add(&sums.rows[path->functions[0]].self, path->tally);
		ARRAY_FOREACH(function, path->functions)
			add_once(&sums, *function, path);
	}
	return sums_finish(profile, &sums, false);
}

struct row *profile_neighbours(const struct profile *profile, uint32_t event, const char *name,
			       bool callers)
{
	struct sums sums = sums_new(profile);

	ARRAY_FOREACH(path, profile->paths)
		for (size_t i = 1; path_counts(path, event) && i < arrlenu(path->functions); i++) {
			uint32_t callee = path->functions[i - 1], caller = path->functions[i];

			if (function_is_named(&profile->functions[callers ? callee : caller], name))
				add_once(&sums, callers ? caller : callee, path);
		}
	return sums_finish(profile, &sums, true);
}
