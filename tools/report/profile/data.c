/* Keeps each process's mappings of data, and finds and names the place of a data address. */
#include "tools/report/profile/data.h"

#include <inttypes.h>

#include "tools/report/profile/state.h"
#include "tools/report/symbols/variables.h"

void process_add_data(struct profile *profile, const struct note_mapping *note)
{
	struct mapped_data data = {
		.path = intern_safe(note->path),
		.inode = note->inode,
		.kind = note->kind < MAPPING_KINDS ? note->kind : MAPPING_ANONYMOUS,
		.depth = (uint32_t)min_u64(note->depth, MAPPING_MAX_CALLERS),
	};

	for (uint32_t i = 0; i < data.depth; i++)
		data.callers[i] = profile_locate(profile, note->pid, note->callers[i] - (i > 0));
	profile->data_generation++;
	mappings_add(
		&profile_process(profile, note->pid)->data,
		(struct mapping){.start = note->start,
				 .end = note->end,
				 .bias = note->start - note->offset,
				 .image = intern(&profile->state->data_keys, &data, sizeof(data)),
				 .serial = profile->state->serial});
}

static void narrow(struct data_place *place, uint64_t address, uint64_t start, uint64_t end)
{
	place->below = (uint16_t)min_u64(place->below, address - start);
	place->above = (uint16_t)min_u64(place->above, end - 1 - address);
}

/* An image's data surrounds its code, so only the code just below and just above can own it. */
static bool find_variable(struct profile *profile, const struct mapping *code, uint64_t address,
			  struct data_place *place)
{
	size_t above = COUNT_UP_TO(code, start, address);

	for (size_t at = above - (above > 0); at <= above && at < arrlenu(code); at++) {
		struct symbol span = {.end = UINT64_MAX};

		place->mapping = &code[at];
		place->variable = image_variable(profile->images[code[at].image],
						 address - code[at].bias, &span);
		narrow(place, address - code[at].bias, span.start, span.end);
		if (place->variable)
			return true;
	}
	return false;
}

struct data_place profile_locate_data(struct profile *profile, uint32_t pid, uint64_t address)
{
	const struct logged_process *process =
		profile_process(profile, is_kernel_address(address) ? PMCLOG_KERNEL_PID : pid);
	uint16_t last = BIT(DATA_PAGE_SHIFT) - 1, offset = (uint16_t)address & last;
	struct data_place place = {.below = offset, .above = (uint16_t)(last - offset)};

	if (find_variable(profile, process->mappings, address, &place))
		return place;
	place.mapping = mappings_find(process->data, address);
	if (place.mapping) {
		place.data = intern_key(&profile->state->data_keys, place.mapping->image);
		narrow(&place, address, place.mapping->start, place.mapping->end);
	} else if (!is_kernel_address(address)) {
		place.below = place.above = 0;
	}
	return place;
}

static const struct function *outermost(const struct profile *profile, uint32_t location)
{
	return &profile->functions[arrlast(profile->locations[location].frames).function];
}

static bool is_allocator(const char *name)
{
	static const char *const words[] = {"alloc",    "Alloc",        "mmap", "mremap",
					    "memalign", "operator new", "std::"};

	for (size_t i = 0; i < COUNT_OF(words); i++)
		if (strstr(name, words[i]))
			return true;
	return false;
}

/* Skips the library that made the system call, and then the functions that only allocate. */
static uint32_t allocation_site(const struct profile *profile, const struct mapped_data *data)
{
	uint32_t first_image = profile->locations[data->callers[0]].image, at = 0;

	while (at + 1 < data->depth &&
	       ((profile->locations[data->callers[at]].image == first_image &&
		 first_image != profile->run.program) ||
		is_allocator(outermost(profile, data->callers[at])->name)))
		at++;
	return data->callers[at];
}

static const char *site_name(const struct profile *profile, uint32_t site)
{
	const struct location *location = &profile->locations[site];
	const struct function *function = outermost(profile, site);
	struct image *image = profile->images[location->image];
	struct source_frame *frames = NULL;

	if (function->naming.source_line)
		return intern_format("[allocated in %s]", function->name);
	lines_find(image_elf_if_any(image) ? image_lines(image) : NULL, location->address, true,
		   &frames);
	struct source_frame call = arrlast(frames);

	arrfree(frames);
	if (call.file)
		return intern_format("[allocated in %s %s:%u]", function->name,
				     intern_safe(basename(call.file)), call.line);
	return intern_format("[allocated in %s+%#" PRIx64 "]", function->name,
			     location->address - function->start);
}

const char *mapped_data_name(const struct profile *profile, const struct mapped_data *data)
{
	static const char *const names[MAPPING_KINDS] = {
		[MAPPING_ANONYMOUS] = "[anonymous]", [MAPPING_HEAP] = "[heap]",
		[MAPPING_STACK] = "[stack]",         [MAPPING_THREAD_STACK] = "[thread stacks]",
		[MAPPING_RESERVED] = "[reserved]",   [MAPPING_FILE] = "[shared]",
	};

	if (data->depth)
		return site_name(profile, allocation_site(profile, data));
	return *data->path ? data->path : intern_text(names[data->kind]);
}
