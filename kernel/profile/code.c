/* NMI handlers read a map at any time, so a map never changes: a new one replaces it. */
#include <string.h>

#include "arch/x86/entry.h"
#include "kernel/memory.h"
#include "kernel/profile/code.h"
#include "kernel/profile/log.h"
#include "kernel/profile/thread.h"
#include "kernel/run.h"

/* One heap block: `codes`, then as many unwind_codes, then the paths of files without an image. */
struct code_map {
	struct unwind_map unwind;
	struct code codes[];
};

extern const char kernel_image_start[], kernel_text_end[];

static const char *host_path(const struct code *code)
{
	return code->image && code->image->host_path.size
		       ? plan_at(run_plan(), code->image->host_path)
		       : code->path;
}

static const struct unwind_table *table_of(const struct plan_image *image)
{
	return image && image->unwind.size ? plan_at(run_plan(), image->unwind) : NULL;
}

struct code code_of_kernel(void)
{
	return (struct code){
		.start = (uint64_t)kernel_image_start,
		.end = (uint64_t)kernel_text_end,
		.path = "/kernel",
		.image = &run_plan()->kernel,
		.log_address = (uint64_t)kernel_image_start,
	};
}

const struct unwind_map *code_kernel_map(void)
{
	static struct unwind_code code;
	static const struct unwind_map map = {1, &code};

	code = (struct unwind_code){(uint64_t)end_exceptions, (uint64_t)kernel_text_end, 0,
				    table_of(&run_plan()->kernel)};
	return &map;
}

const struct unwind_map *code_map_of(const struct space *space)
{
	return space && space->code ? &space->code->unwind : NULL;
}

const struct code *code_at_index(const struct space *space, size_t index)
{
	return space->code && index < space->code->unwind.count ? &space->code->codes[index] : NULL;
}

/* Builds a map in two passes: the first, with no map, only adds up its size. */
struct builder {
	struct code_map *map;
	size_t count, text_size;
	char *text;
};

/* Adjacent pieces of generated code become one, or a compiler at run time would make thousands. */
static bool extend_last(const struct builder *builder, uint64_t start, uint64_t end)
{
	size_t last = builder->count - 1;

	if (!builder->count || builder->map->codes[last].path ||
	    builder->map->codes[last].end != start)
		return false;
	builder->map->codes[last].end =
		((struct unwind_code *)builder->map->unwind.codes)[last].end = end;
	return true;
}

static void add(struct builder *builder, struct code code, uint64_t start, uint64_t end)
{
	size_t text_size = code.path && !code.image ? strlen(code.path) + 1 : 0;

	if (start >= end)
		return;
	if (builder->map && !code.path && extend_last(builder, start, end))
		return;
	if (builder->map) {
		code.start = start;
		code.end = end;
		code.path =
			text_size ? memcpy(builder->text + builder->text_size, code.path, text_size)
				  : host_path(&code);
		builder->map->codes[builder->count] = code;
		((struct unwind_code *)builder->map->unwind.codes)[builder->count] =
			(struct unwind_code){start, end, code.bias, table_of(code.image)};
	}
	builder->count++;
	builder->text_size += text_size;
}

static void add_all(struct builder *builder, const struct code_map *old, const struct code *change,
		    bool is_code)
{
	size_t count = old ? old->unwind.count : 0;

	for (size_t i = 0; i < count; i++)
		add(builder, old->codes[i], old->codes[i].start,
		    min_u64(old->codes[i].end, change->start));
	if (is_code)
		add(builder, *change, change->start, change->end);
	for (size_t i = 0; i < count; i++)
		add(builder, old->codes[i], max_u64(old->codes[i].start, change->end),
		    old->codes[i].end);
}

/* Like `old`, but with `change` in its range, or with nothing there. */
static struct code_map *build(const struct code_map *old, const struct code *change, bool is_code)
{
	struct builder sizes = {0};

	add_all(&sizes, old, change, is_code);

	struct code_map *map = heap_alloc(
		sizeof(*map) + sizes.count * (sizeof(struct code) + sizeof(struct unwind_code)) +
		sizes.text_size);

	if (!map)
		return NULL;
	map->unwind =
		(struct unwind_map){sizes.count, (struct unwind_code *)&map->codes[sizes.count]};

	struct builder builder = {.map = map, .text = (char *)&map->unwind.codes[sizes.count]};

	add_all(&builder, old, change, is_code);
	map->unwind.count = builder.count;
	return map;
}

/* A walk that began under the old map may refill a cache, so caches are cleared after the wait. */
static void replace(struct space *space, struct code_map *map, bool code_has_gone)
{
	struct code_map *old = space->code;
	struct task *task;

	space->code = map;
	LIST_FOREACH(task, &space->tasks, in_space)
		if (task->profile && task->profile->unwinder)
			task->profile->unwinder->map = code_map_of(space);
	space_synchronize(space);
	LIST_FOREACH(task, &space->tasks, in_space)
		if (code_has_gone && task->profile && task->profile->unwinder)
			unwind_forget(task->profile->unwinder);
	heap_free(old);
}

bool code_map_copy(struct space *to, const struct space *from)
{
	to->code = build(from->code, &(struct code){0}, false);
	return to->code;
}

void code_map_free(struct space *space)
{
	heap_free(space->code);
	space->code = NULL;
}

bool profile_map_code(const struct code *code)
{
	const struct task *task = current_task();

	meter_pause();

	struct code_map *map = build(task->space->code, code, true);

	if (map) {
		code_log(task->pid, code);
		replace(task->space, map, false);
	}
	meter_resume();
	return map;
}

/* Without memory for a new map, walks in this space just stop at their first frame. */
void profile_unmap_code(uint64_t start, uint64_t end)
{
	const struct task *task = current_task();
	const struct code_map *old = task->space->code;
	bool has_code = false, has_file = false;

	meter_pause();
	for (size_t i = 0; old && i < old->unwind.count; i++) {
		if (old->codes[i].start < end && old->codes[i].end > start) {
			has_code = true;
			has_file |= old->codes[i].path != NULL;
		}
	}
	if (has_code) {
		thread_capture();
		replace(task->space, build(old, &(struct code){.start = start, .end = end}, false),
			true);
	}
	if (has_file)
		code_log_unmap(task->pid, start, end);
	meter_resume();
}

void code_log_with_path(enum pmclog_type type, const void *fixed, size_t size,
			const struct code *code)
{
	struct pmclog_header record[(sizeof(struct pmclog_exec) + PMCLOG_MAX_PATH) /
					    sizeof(struct pmclog_header) +
				    1] = {0};
	size_t length = strnlen(host_path(code), PMCLOG_MAX_PATH - 1);

	memcpy(record, fixed, size);
	memcpy((char *)record + size, host_path(code), length);
	log_record(record, type, size + length + 1);
}

void code_log(uint32_t pid, const struct code *code)
{
	union {
		struct note_image image;
		char room[NOTE_MAX_PAYLOAD];
	} note = {
		.image = {.start = code->start, .end = code->end, .bias = code->bias, .pid = pid}};
	struct pmclog_map_in map_in = {.pid = pid, .start = code->log_address};

	if (!code->path || !run_is_shown())
		return;
	if (code->image) {
		note.image.build_id_size = code->image->build_id_size;
		memcpy(note.image.build_id, code->image->build_id, NOTE_MAX_BUILD_ID);
	}
	size_t length = strnlen(host_path(code), sizeof(note) - sizeof(note.image) - 1);

	memcpy(note.image.path, host_path(code), length);
	note.image.path[length] = '\0';
	log_note(NOTE_IMAGE, &note, sizeof(note.image) + length + 1);
	code_log_with_path(PMCLOG_MAP_IN, &map_in, sizeof(map_in), code);
}

void code_log_all(uint32_t pid, const struct space *space)
{
	const struct code *code;

	for (size_t i = 0; (code = code_at_index(space, i)); i++)
		code_log(pid, code);
}

void code_log_unmap(uint32_t pid, uint64_t start, uint64_t end)
{
	struct pmclog_map_out record = {.pid = pid, .start = start, .end = end};

	if (run_is_shown())
		log_record(&record.header, PMCLOG_MAP_OUT, sizeof(record));
}
