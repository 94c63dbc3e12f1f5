#include <string.h>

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

const struct cover_file *target_of(const struct code *code)
{
	static const struct plan_image *last_image;
	static const struct cover_file *last_file;

	if (code->image != last_image) {
		last_image = code->image;
		last_file = find_file(code->image);
	}
	return last_file;
}

static struct place place_in(const struct code *code, uint64_t address)
{
	struct place place = {.file = target_of(code), .bias = code->bias};

	if (!place.file)
		return place;

	const struct cover_range *ranges = cover_ranges(targets(), place.file);
	size_t index = cover_range_from(ranges, place.file->range_count, address - code->bias);

	if (index < place.file->range_count && ranges[index].start <= address - code->bias) {
		place.start = max_u64(ranges[index].start + code->bias, code->start);
		place.size = min_u64(ranges[index].end + code->bias, code->end) - place.start;
	}
	return place;
}

struct place place_at(uint64_t address)
{
	const struct code *code = code_map_from(&current_task()->space->profile->code, address);

	return code && code->start <= address ? place_in(code, address) : (struct place){0};
}
