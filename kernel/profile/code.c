/* Keeps each address space's code map up to date, and logs the changes. */
#include <string.h>

#include "arch/x86/entry.h"
#include "kernel/core/assert.h"
#include "kernel/core/lock.h"
#include "kernel/profile/code.h"
#include "kernel/profile/log.h"
#include "kernel/profile/thread.h"
#include "kernel/sched/run.h"

extern const char kernel_image_start[], kernel_text_end[];

static const struct plan *plan;

void code_start(const struct plan *checked)
{
	plan = checked;
}

static const char *host_path(const struct code *code)
{
	return code->image && code->image->host_path.size ? plan_at(plan, code->image->host_path)
							  : code->path;
}

static const struct unwind_table *table_of(const struct plan_image *image)
{
	return image && image->unwind.size ? plan_at(plan, image->unwind) : NULL;
}

struct code code_of_kernel(void)
{
	ASSERT(plan);
	return (struct code){
		.start = (uint64_t)kernel_image_start,
		.end = (uint64_t)kernel_text_end,
		.path = "/kernel",
		.image = &plan->kernel,
		.log_address = (uint64_t)kernel_image_start,
	};
}

const struct unwind_map *code_kernel_map(void)
{
	static struct unwind_code code;
	static const struct unwind_map map = {1, &code};

	code = (struct unwind_code){(uint64_t)end_exceptions, (uint64_t)kernel_text_end, 0,
				    table_of(&plan->kernel)};
	return &map;
}

bool code_copy_all(struct space *to, const struct space *from)
{
	DEBUG_ASSERT(kernel_lock_is_held());
	FOR_EACH_CODE(code, &from->profile->code, 0, UINT64_MAX)
		if (!code_map_add(&to->profile->code, code, table_of(code->image)))
			return false;
	return true;
}

/*
 * A stack walk in progress could cache the old code again, so caches are cleared after the TLB
 * shootdown, which waits for such walks to end.
 */
static void remove_code(struct space *space, uint64_t start, uint64_t end)
{
	struct code_range *removed = NULL;

	if (!code_map_remove(&space->profile->code, start, end, &removed))
		run_end(RUN_NO_MEMORY, 0);
	if (!removed)
		return;
	tlb_shootdown(space);
	thread_forget_code(space);
	code_ranges_free(removed);
}

/* Old code is removed first, because a child's map keeps even what MADV_DONTFORK left out. */
bool profile_map_code(const struct code *code)
{
	const struct task *task = current_task();

	DEBUG_ASSERT(kernel_lock_is_held());
	counters_pause();
	remove_code(task->space, code->start, code->end);

	bool done = code_map_add(&task->space->profile->code, code, table_of(code->image));

	if (done)
		code_log(task->pid, code);
	counters_resume();
	return done;
}

void profile_unmap_code(uint64_t start, uint64_t end)
{
	const struct task *task = current_task();
	bool has_file = false;

	DEBUG_ASSERT(kernel_lock_is_held());
	counters_pause();
	FOR_EACH_CODE(code, &task->space->profile->code, start, end)
		has_file |= code->path != NULL;
	thread_capture();
	remove_code(task->space, start, end);
	if (has_file)
		code_log_unmap(task->pid, start, end);
	counters_resume();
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

	if (!code->path || !run_is_described())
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

void code_log_unmap(uint32_t pid, uint64_t start, uint64_t end)
{
	struct pmclog_map_out record = {.pid = pid, .start = start, .end = end};

	if (run_is_described())
		log_record(&record.header, PMCLOG_MAP_OUT, sizeof(record));
}
