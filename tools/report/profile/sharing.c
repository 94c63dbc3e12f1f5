/*
 * Finds the cache lines that CPUs fight over, and who uses each. The first pass over the samples
 * finds the lines, so that the second need keep nothing about the rest.
 */
#include <inttypes.h>

#include "tools/report/profile/memory.h"

#define FILTER_LINES 65536

/* A line that was seen to miss. */
struct candidate {
	uint32_t cpu;   /* of the first miss */
	uint32_t line;  /* its index among the contended lines, or NO_INDEX */
	bool is_shared; /* another process may have it at another address */
};

struct search {
	struct data_rows rows;
	uint32_t event;
	struct intern line_keys, user_keys;
	struct candidate *candidates;
	struct access_tally total;
	struct shared_line *lines;
	uint32_t *user_indices;              /* for each key, its index in its line's `users` */
	bool may_be_contended[FILTER_LINES]; /* by the low bits of a line's number */
	struct visit_cache cache; /* first a candidate; then a line or NO_INDEX, and its user */
};

struct line_key {
	uint64_t owner, number;
};

static bool is_shared(struct data_place place)
{
	return place.data && place.data->inode;
}

/* Processes share a line only in the kernel and in shared mappings, whatever its address there. */
static struct line_key key_of(struct data_place place, uint32_t pid, uint64_t address)
{
	if (is_shared(place))
		return (struct line_key){~place.data->inode,
					 (address - place.mapping->bias) / CACHE_LINE_SIZE};
	return (struct line_key){is_kernel_address(address) ? PMCLOG_KERNEL_PID : pid,
				 address / CACHE_LINE_SIZE};
}

static uint32_t find_candidate(struct search *search, const struct visit *visit)
{
	uint64_t address = visit->access->address;
	uint32_t pid = visit->origin->pid;
	struct data_place place = profile_locate_data(search->rows.profile, pid, address);
	struct line_key key = key_of(place, pid, address);
	uint32_t index = intern(&search->line_keys, &key, sizeof(key));

	if (index == arrlenu(search->candidates))
		arrput(search->candidates,
		       ((struct candidate){visit->origin->cpu, NO_INDEX, is_shared(place)}));
	return index;
}

/* A shared line keeps only its place in a page from one mapping to another. */
static void add_to_filter(struct search *search, uint64_t address, bool is_anywhere)
{
	size_t step = is_anywhere ? BIT(DATA_PAGE_SHIFT) / CACHE_LINE_SIZE : FILTER_LINES;

	for (size_t at = address / CACHE_LINE_SIZE % step; at < FILTER_LINES; at += step)
		search->may_be_contended[at] = true;
}

/* Intel's cores do not say where a store found its line, so misses on two CPUs count as well. */
static void find_line(void *context, const struct visit *visit)
{
	struct search *search = context;
	const struct access *access = visit->access;
	struct cached_visit *entry;

	if (!visit_has_access(visit, search->event))
		return;
	access_tally_count(&search->total, visit);
	if (!access->address || !access_is_contended(access))
		return;
	if (!visit_cache_find(&search->cache, search->rows.profile, visit, 0, &entry))
		entry->outer = find_candidate(search, visit);
	struct candidate *candidate = &search->candidates[entry->outer];

	if (candidate->line != NO_INDEX ||
	    !(access->flags & ACCESS_MODIFIED || candidate->cpu != visit->origin->cpu))
		return;
	add_to_filter(search, access->address, candidate->is_shared);
	candidate->line = (uint32_t)arrlenu(search->lines);
	arrput(search->lines,
	       (struct shared_line){.address = align_down(access->address, CACHE_LINE_SIZE)});
}

static uint32_t find_user(struct search *search, uint32_t line, struct data_place place,
			  const struct visit *visit)
{
	uint64_t address = visit->access->address;
	struct line_user user = {.offset = address % CACHE_LINE_SIZE,
				 .origin = visit->origin,
				 .function = visit_function(search->rows.profile, visit)};
	uint32_t key[] = {line, user.offset, user.origin->tid, user.origin->cpu,
			  (uint32_t)(user.function - search->rows.profile->functions)};
	uint32_t index = intern(&search->user_keys, key, sizeof(key));
	struct line_user **users = &search->lines[line].users;

	if (index == arrlenu(search->user_indices)) {
		user.row = data_rows_find(&search->rows, place, address);
		user.location = stack_locations(search->rows.profile, visit->stack)[0];
		if (place.variable)
			user.row_offset = address - place.mapping->bias - place.variable->start;
		arrput(search->user_indices, (uint32_t)arrlenu(*users));
		arrput(*users, user);
	}
	return search->user_indices[index];
}

static void find_use(struct search *search, const struct visit *visit, struct cached_visit *entry)
{
	uint64_t address = visit->access->address;
	struct data_place place =
		profile_locate_data(search->rows.profile, visit->origin->pid, address);
	struct line_key key = key_of(place, visit->origin->pid, address);
	uint32_t index = intern_find(&search->line_keys, &key, sizeof(key));

	entry->outer = index == NO_INDEX ? NO_INDEX : search->candidates[index].line;
	if (entry->outer != NO_INDEX)
		entry->inner = find_user(search, entry->outer, place, visit);
}

/* A replay starts a new generation, so the cache has nothing left from the first pass. */
static void add_use(void *context, const struct visit *visit)
{
	struct search *search = context;
	const struct access *access = visit->access;
	struct cached_visit *entry;

	if (!visit_has_access(visit, search->event) ||
	    !search->may_be_contended[access->address / CACHE_LINE_SIZE % FILTER_LINES])
		return;
	if (!visit_cache_find(&search->cache, search->rows.profile, visit, 0, &entry))
		find_use(search, visit, entry);
	if (entry->outer == NO_INDEX)
		return;
	struct line_user *user = &search->lines[entry->outer].users[entry->inner];

	access_tally_count(&user->tally, visit);
	user->size = (uint32_t)max_u64(user->size, access->size);
	user->weight += visit->period;
	user->written += access->flags & (ACCESS_STORE | ACCESS_LOCKED) ? visit->period : 0;
	user->missed += access_is_contended(access) ? visit->period : 0;
}

const char *sharing_field(struct sharing_table *table, const struct line_user *user)
{
	const struct data_row *row = &table->rows[user->row];
	const struct location *code = &table->profile->locations[user->location];
	struct image *image = table->profile->images[code->image];

	if (!row->start)
		return instruction_field(&table->types, image, code->address) ?: row->name;
	const char *field = variable_field(&table->types, row->image, row->start, user->row_offset,
					   image == row->image ? code->address : 0);

	if (field && *field)
		return intern_format("%s%s", row->name, field);
	return user->row_offset ? intern_format("%s+%#" PRIx64, row->name, user->row_offset)
				: row->name;
}

static int by_offset(const void *left, const void *right)
{
	const struct line_user *a = left, *b = right;

	return compare_u64(a->offset, b->offset) ?: compare_u64(a->origin->tid, b->origin->tid) ?: access_tally_compare(&a->tally, &b->tally) ?: strcmp(a->function->name, b->function->name);
}

static int by_cost(const void *left, const void *right)
{
	const struct shared_line *a = left, *b = right;

	return access_tally_compare(&a->tally, &b->tally) ?: compare_u64(a->address, b->address);
}

static void sum_line(struct shared_line *line, const struct data_row *rows)
{
	ARRAY_SORT(line->users, by_offset);
	ARRAY_FOREACH(user, line->users) {
		access_tally_add(&line->tally, &user->tally);
		if (user == line->users)
			line->name = rows[user->row].name;
		else if (rows[user->row].name != rows[user[-1].row].name)
			line->name = intern_format("%s, %s", line->name, rows[user->row].name);
	}
	line->verdict = sharing_verdict(line);
}

struct sharing_table profile_sharing(struct profile *profile, uint32_t event)
{
	struct search search = {.rows.profile = profile, .event = event};

	profile_replay(profile, find_line, &search);
	if (search.lines)
		profile_replay(profile, add_use, &search);
	data_rows_finish(&search.rows);
	struct sharing_table table = {.total = search.total,
				      .lines = search.lines,
				      .rows = search.rows.rows,
				      .profile = profile};

	ARRAY_FOREACH(line, table.lines) {
		sum_line(line, table.rows);
		access_tally_add(&table.contended, &line->tally);
	}
	ARRAY_SORT(table.lines, by_cost);
	intern_free(&search.line_keys);
	intern_free(&search.user_keys);
	arrfree(search.candidates);
	arrfree(search.user_indices);
	return table;
}

void sharing_table_free(struct sharing_table *table)
{
	ARRAY_FOREACH(line, table->lines)
		arrfree(line->users);
	arrfree(table->lines);
	arrfree(table->rows);
	typed_variables_free(&table->types);
}
