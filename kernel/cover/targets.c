/* Matches loaded code to the plan's files by build ID, and addresses to their ranges. */
#include <string.h>

#include "kernel/core/assert.h"
#include "kernel/core/lock.h"
#include "kernel/cover/targets.h"
#include "kernel/profile/thread.h"

const struct plan *cover_plan;

static const struct cover_file *find_file(const struct plan_image *image)
{
	const struct cover_file *file = targets()->files;

	for (; image && file < targets()->files + targets()->file_count; file++)
		if (file->build_id_size == image->build_id_size &&
		    memcmp(file->build_id, image->build_id, file->build_id_size) == 0)
			return file;
	return NULL;
}

const struct cover_file *traced_file(const struct code *code)
{
	static const struct plan_image *last_image;
	static const struct cover_file *last_file;

	if (code->image != last_image) {
		last_image = code->image;
		last_file = find_file(code->image);
	}
	return last_file;
}

static struct target target_in(const struct code *code, uint64_t address)
{
	struct target target = {.file = traced_file(code), .bias = code->bias};

	if (!target.file)
		return target;

	const struct cover_range *ranges = cover_ranges(targets(), target.file);
	size_t index = cover_range_from(ranges, target.file->range_count, address - code->bias);

	if (index < target.file->range_count && ranges[index].start <= address - code->bias) {
		target.start = max_u64(ranges[index].start + code->bias, code->start);
		target.size = min_u64(ranges[index].end + code->bias, code->end) - target.start;
	}
	return target;
}

struct target target_at(uint64_t address)
{
	const struct code *code = code_map_from(&current_task()->space->profile->code, address);

	DEBUG_ASSERT(kernel_lock_is_held());
	return code && code->start <= address ? target_in(code, address) : (struct target){0};
}
