/*
 * Finds the cache lines that CPUs fight over, and who uses each. The first pass over the samples
 * finds the lines, so that the second need keep nothing about the rest.
 */
#include <inttypes.h>

#include "tools/report/profile/memory.h"
#include "tools/report/symbols/variables.h"

/* A line that was seen to miss. */
struct candidate {
	uint32_t cpu;  /* of the first miss */
	uint32_t line; /* its index among the contended lines, or NO_INDEX */
};

/* Where a user's bytes lie, until they are named. */
struct user_place {
	uint32_t line, user, row;
	uint32_t location; /* of the first instruction that was seen */
	uint64_t offset;   /* in the variable */
};

struct search {
	struct data_rows rows;
	uint32_t event;
	struct intern line_keys, user_keys;
	struct candidate *candidates;
	struct access_tally total;
	struct shared_line *lines;
	struct user_place *places;
	struct visit_cache cache; /* first a candidate; then a line or NO_INDEX, and its user */
};

struct line_key {
	uint64_t owner, number;
};

/* Processes share a line only in the kernel and in shared mappings, whatever its address there. */
static struct line_key key_of(struct data_place place, uint32_t pid, uint64_t address)
{
	if (place.data && place.data->inode)
		return (struct line_key){~place.data->inode,
					 (address - place.mapping->bias) / CACHE_LINE_SIZE};
	return (struct line_key){is_kernel_address(address) ? PMCLOG_KERNEL_PID : pid,
				 address / CACHE_LINE_SIZE};
}

static uint32_t find_candidate(struct search *search, const struct visit *visit)
{
	uint64_t address = visit->access->address;
	uint32_t pid = visit->origin->pid;
	struct line_key key =
		key_of(profile_locate_data(search->rows.profile, pid, address), pid, address);
	uint32_t index = intern(&search->line_keys, &key, sizeof(key));

	if (index == arrlenu(search->candidates))
		arrput(search->candidates, ((struct candidate){visit->origin->cpu, NO_INDEX}));
	return index;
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
	if (!visit_cache_find(&search->cache, search->rows.profile, visit, &entry))
		entry->outer = find_candidate(search, visit);
	struct candidate *candidate = &search->candidates[entry->outer];

	if (candidate->line != NO_INDEX ||
	    !(access->flags & ACCESS_MODIFIED || candidate->cpu != visit->origin->cpu))
		return;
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

	if (index == arrlenu(search->places)) {
		struct user_place where = {
			line, (uint32_t)arrlenu(*users),
			data_rows_find(&search->rows, place, address),
			stack_locations(search->rows.profile, visit->stack)[0],
			place.variable ? address - place.mapping->bias - place.variable->start : 0};

		arrput(search->places, where);
		arrput(*users, user);
	}
	return search->places[index].user;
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

	if (!visit_has_access(visit, search->event))
		return;
	if (!visit_cache_find(&search->cache, search->rows.profile, visit, &entry))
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

static const char *field_name(struct typed_variables *types, const struct profile *profile,
			      const struct data_row *row, const struct user_place *place)
{
	const struct location *code = &profile->locations[place->location];

	if (!row->start)
		return instruction_field(types, profile->images[code->image], code->address)
			       ?: row->name;
	const char *field = variable_field(types, row->image, row->start, place->offset);

	if (field && *field)
		return intern_format("%s%s", row->name, field);
	return place->offset ? intern_format("%s+%#" PRIx64, row->name, place->offset) : row->name;
}

static void name_users(struct search *search)
{
	struct typed_variables types = {0};

	data_rows_finish(&search->rows);
	ARRAY_FOREACH(place, search->places) {
		const struct data_row *row = &search->rows.rows[place->row];
		struct line_user *user = &search->lines[place->line].users[place->user];

		user->data = row->name;
		user->field = field_name(&types, search->rows.profile, row, place);
	}
	typed_variables_free(&types);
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

static void sum_line(struct shared_line *line)
{
	ARRAY_SORT(line->users, by_offset);
	ARRAY_FOREACH(user, line->users) {
		access_tally_add(&line->tally, &user->tally);
		if (user == line->users)
			line->name = user->data;
		else if (user->data != user[-1].data)
			line->name = intern_format("%s, %s", line->name, user->data);
	}
	line->verdict = sharing_verdict(line);
}

struct sharing_table profile_sharing(struct profile *profile, uint32_t event)
{
	struct search search = {.rows.profile = profile, .event = event};

	profile_replay(profile, find_line, &search);
	if (search.lines)
		profile_replay(profile, add_use, &search);
	name_users(&search);
	struct sharing_table table = {.total = search.total, .lines = search.lines};

	ARRAY_FOREACH(line, table.lines) {
		sum_line(line);
		access_tally_add(&table.contended, &line->tally);
	}
	ARRAY_SORT(table.lines, by_cost);
	intern_free(&search.line_keys);
	intern_free(&search.user_keys);
	arrfree(search.candidates);
	arrfree(search.places);
	arrfree(search.rows.rows);
	return table;
}

void sharing_table_free(struct sharing_table *table)
{
	ARRAY_FOREACH(line, table->lines)
		arrfree(line->users);
	arrfree(table->lines);
}
