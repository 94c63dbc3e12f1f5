/* The rows of the memory and sharing reports, as JSON. */
#include <inttypes.h>

#include "tools/report/format/memory.h"

#define MOST_LINES 1000 /* a queue between threads can make every line of its buffers contended */

static json_int_t integer(uint64_t value)
{
	return (json_int_t)min_u64(value, INT64_MAX);
}

static json_t *with_tally(json_t *object, const struct access_tally *tally)
{
	json_t *levels = json_object();

	for (size_t level = 0; level < LEVELS; level++)
		json_object_set_new(levels, level_names[level].key,
				    json_integer(integer(tally->levels[level])));
	json_object_update_new(
		object,
		json_pack("{sI sI sI sI sI so sI sI sI}", "cycles", integer(tally->cycles),
			  "samples", integer(tally->samples), "loads", integer(tally->loads),
			  "stores", integer(tally->stores), "latency", integer(tally->latency),
			  "levels", levels, "store_misses", integer(tally->store_misses),
			  "tlb_misses", integer(tally->tlb_misses), "contended",
			  integer(tally->contended)));
	return object;
}

static json_t *row_json(const struct data_row *row)
{
	json_t *list = json_array();

	ARRAY_FOREACH(code, row->code)
		json_array_append_new(
			list, with_tally(json_pack("{ss}", "function", code->function->name),
					 &code->tally));
	return with_tally(json_pack("{ss ss ss? sI so}", "name", row->name, "kind", row->kind,
				    "image", row->image ? row->image->label : NULL, "size",
				    integer(row->size), "code", list),
			  &row->tally);
}

static json_t *user_json(struct sharing_table *table, const struct line_user *user)
{
	const struct origin *origin = user->origin;

	return with_tally(json_pack("{sI sI ss sI sI ss sI ss}", "offset", integer(user->offset),
				    "size", integer(user->size), "field",
				    sharing_field(table, user), "pid", integer(origin->pid), "tid",
				    integer(origin->tid), "thread", origin->thread_name, "cpu",
				    integer(origin->cpu), "function", user->function->name),
			  &user->tally);
}

static json_t *line_json(struct sharing_table *table, const struct shared_line *line)
{
	json_t *users = json_array();

	ARRAY_FOREACH(user, line->users)
		json_array_append_new(users, user_json(table, user));
	return with_tally(json_pack("{ss ss ss so}", "address",
				    intern_format("%#" PRIx64, line->address), "name", line->name,
				    "verdict", verdict_names[line->verdict], "users", users),
			  &line->tally);
}

static json_t *memory_json(const struct report *report)
{
	struct memory_table table = profile_memory(report->profile, memory_event(report));
	json_t *rows = json_array();

	ARRAY_FOREACH(row, table.rows)
		json_array_append_new(rows, row_json(row));
	memory_table_free(&table);
	return with_tally(json_pack("{so}", "rows", rows), &table.total);
}

static json_t *sharing_json(const struct report *report)
{
	struct sharing_table table = profile_sharing(report->profile, memory_event(report));
	size_t count = arrlenu(table.lines);
	json_t *lines = json_array();

	for (size_t i = 0; i < min_u64(count, MOST_LINES); i++)
		json_array_append_new(lines, line_json(&table, &table.lines[i]));
	sharing_table_free(&table);
	return with_tally(json_pack("{sI so}", "line_count", integer(count), "lines", lines),
			  &table.contended);
}

void memory_add_json(const struct report *report, json_t *object)
{
	if (!report->profile->run.has_accesses)
		return;
	json_object_set_new(object, "memory", memory_json(report));
	json_object_set_new(object, "sharing", sharing_json(report));
}
