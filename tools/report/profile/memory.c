/* Sums loads and stores by the variable or region that they touch, and by function. */
#include "tools/report/profile/memory.h"

const struct fact level_names[LEVELS] = {
	[LEVEL_L1] = {"l1", "L1"},          [LEVEL_FILL_BUFFER] = {"fill_buffer", "Fill"},
	[LEVEL_L2] = {"l2", "L2"},          [LEVEL_L3] = {"l3", "L3"},
	[LEVEL_PEER] = {"peer", "Peer"},    [LEVEL_DRAM] = {"dram", "DRAM"},
	[LEVEL_OTHER] = {"other", "Other"},
};

static enum level level_of(const struct access *access)
{
	static const enum level levels[ACCESS_SOURCES] = {[SOURCE_UNKNOWN] = LEVEL_OTHER,
							  [SOURCE_L1] = LEVEL_L1,
							  [SOURCE_FILL_BUFFER] = LEVEL_FILL_BUFFER,
							  [SOURCE_L2] = LEVEL_L2,
							  [SOURCE_L3] = LEVEL_L3,
							  [SOURCE_PEER] = LEVEL_PEER,
							  [SOURCE_DRAM] = LEVEL_DRAM,
							  [SOURCE_UNCACHED] = LEVEL_OTHER,
							  [SOURCE_L1_MISS] = LEVEL_OTHER};

	return access->source < ACCESS_SOURCES ? levels[access->source] : LEVEL_OTHER;
}

void access_tally_count(struct access_tally *tally, const struct visit *visit)
{
	const struct access *access = visit->access;

	tally->cycles += (max_u64(access->latency, L1_LATENCY) - L1_LATENCY) * visit->period;
	tally->samples++;
	tally->stores += !!(access->flags & ACCESS_STORE);
	tally->store_misses += access_is_store_miss(access);
	tally->tlb_misses += !!(access->flags & ACCESS_TLB_MISS);
	tally->contended += access_is_contended(access);
	if (access->flags & ACCESS_LOAD) {
		tally->loads++;
		tally->latency += access->latency;
		tally->levels[level_of(access)]++;
	}
}

void access_tally_add(struct access_tally *sum, const struct access_tally *more)
{
	sum->cycles += more->cycles;
	sum->samples += more->samples;
	sum->loads += more->loads;
	sum->stores += more->stores;
	sum->latency += more->latency;
	sum->store_misses += more->store_misses;
	sum->tlb_misses += more->tlb_misses;
	sum->contended += more->contended;
	for (size_t level = 0; level < LEVELS; level++)
		sum->levels[level] += more->levels[level];
}

int access_tally_compare(const struct access_tally *a, const struct access_tally *b)
{
	return compare_u64(b->cycles, a->cycles)
		       ?: compare_u64(b->store_misses, a->store_misses)
				  ?: compare_u64(b->samples, a->samples);
}

struct summing {
	struct data_rows rows;
	uint32_t event;
	struct intern code_keys;
	uint32_t *code_indices;   /* for each key, its index in its row's `code` */
	struct visit_cache cache; /* a row, and an index in its `code` */
};

static void find_code(struct summing *summing, const struct visit *visit,
		      struct cached_visit *entry)
{
	struct profile *profile = summing->rows.profile;
	uint64_t address = visit->access->address;
	struct data_place place = profile_locate_data(profile, visit->origin->pid, address);
	struct code_row code = {.function = visit_function(profile, visit)};
	uintptr_t key[] = {data_rows_find(&summing->rows, place, address),
			   (uintptr_t)code.function};
	uint32_t known = intern(&summing->code_keys, key, sizeof(key));
	struct data_row *row = &summing->rows.rows[key[0]];

	if (known == arrlenu(summing->code_indices)) {
		arrput(summing->code_indices, (uint32_t)arrlenu(row->code));
		arrput(row->code, code);
	}
	if (place.data && (place.data->depth || place.data->kind == MAPPING_FILE))
		row->size = max_u64(row->size, place.mapping->end - place.mapping->start);
	entry->start -= place.below;
	entry->size += (uint32_t)place.below + place.above;
	entry->outer = (uint32_t)key[0];
	entry->inner = summing->code_indices[known];
}

static void add_visit(void *context, const struct visit *visit)
{
	struct summing *summing = context;
	struct cached_visit *entry;

	if (!visit_has_access(visit, summing->event))
		return;
	if (!visit_cache_find(&summing->cache, summing->rows.profile, visit, DATA_PAGE_SHIFT,
			      &entry))
		find_code(summing, visit, entry);
	access_tally_count(&summing->rows.rows[entry->outer].code[entry->inner].tally, visit);
}

static int by_cost_of_code(const void *left, const void *right)
{
	const struct code_row *a = left, *b = right;

	return access_tally_compare(&a->tally, &b->tally)
		       ?: strcmp(a->function->name, b->function->name);
}

static int by_cost_of_data(const void *left, const void *right)
{
	const struct data_row *a = left, *b = right;

	return access_tally_compare(&a->tally, &b->tally) ?: strcmp(a->name, b->name);
}

struct memory_table profile_memory(struct profile *profile, uint32_t event)
{
	struct summing summing = {.rows.profile = profile, .event = event};

	profile_replay(profile, add_visit, &summing);
	data_rows_finish(&summing.rows);
	struct memory_table table = {.rows = summing.rows.rows};

	ARRAY_FOREACH(row, table.rows) {
		ARRAY_FOREACH(code, row->code)
			access_tally_add(&row->tally, &code->tally);
		ARRAY_SORT(row->code, by_cost_of_code);
		access_tally_add(&table.total, &row->tally);
	}
	ARRAY_SORT(table.rows, by_cost_of_data);
	intern_free(&summing.code_keys);
	arrfree(summing.code_indices);
	return table;
}

void memory_table_free(struct memory_table *table)
{
	ARRAY_FOREACH(row, table->rows)
		arrfree(row->code);
	arrfree(table->rows);
}
