/* Gives each variable and region a row and a name of its own. */
#include <inttypes.h>

#include "tools/report/profile/memory.h"

static struct data_row row_of_variable(const struct profile *profile, struct data_place place)
{
	const struct symbol *variable = place.variable;
	struct image *image = profile->images[place.mapping->image];

	if (*variable->name == '.')
		return (struct data_row){
			.name = intern_format("[%s %s]", image->name, intern_safe(variable->name)),
			.kind = "section",
			.image = image};
	return (struct data_row){
		.name = symbol_display_name(variable->name, profile->options.full_names),
		.kind = "variable",
		.image = image,
		.start = variable->start,
		.size = variable->end - variable->start};
}

static const char *name_of_unmapped(uint64_t address)
{
	if (!address)
		return "[no address]";
	return is_kernel_address(address) ? "[kernel]" : "[unknown]";
}

static struct data_row row_of(const struct profile *profile, struct data_place place,
			      uint64_t address)
{
	static const char *const kinds[MAPPING_KINDS] = {[MAPPING_HEAP] = "heap",
							 [MAPPING_STACK] = "stack",
							 [MAPPING_THREAD_STACK] = "stack"};

	if (place.variable && place.mapping)
		return row_of_variable(profile, place);
	if (place.data)
		return (struct data_row){.name = mapped_data_name(profile, place.data),
					 .kind = kinds[place.data->kind] ?: "mapping"};
	return (struct data_row){.name = name_of_unmapped(address), .kind = "unknown"};
}

/* Naming is slow, so a place is first looked up by its numbers. Several may have one name. */
uint32_t data_rows_find(struct data_rows *rows, struct data_place place, uint64_t address)
{
	uint64_t key[] = {place.mapping ? place.mapping->image : NO_INDEX,
			  place.variable ? place.variable->start
			  : place.data   ? UINT64_MAX
					 : ~(uintptr_t)name_of_unmapped(address)};
	uint32_t known = intern(&rows->place_keys, key, sizeof(key));

	if (known == arrlenu(rows->row_of_place)) {
		struct data_row row = row_of(rows->profile, place, address);
		uintptr_t name[] = {(uintptr_t)row.name, (uintptr_t)row.image, row.start};
		uint32_t index = intern(&rows->name_keys, name, sizeof(name));

		if (place.variable && place.variable->file)
			row.file = intern_safe(place.variable->file);
		if (index == arrlenu(rows->rows))
			arrput(rows->rows, row);
		arrput(rows->row_of_place, index);
	}
	return rows->row_of_place[known];
}

/* Returns how many rows have each row's name, as an array that the caller frees. */
static uint32_t *count_namesakes(const struct data_row *rows)
{
	size_t count = arrlenu(rows);
	uint32_t *uses = allocate(count + 1, sizeof(*uses));
	uint32_t *namesakes = allocate(count + 1, sizeof(*namesakes));
	struct intern names = {0};

	for (size_t i = 0; i < count; i++) {
		namesakes[i] = intern(&names, &rows[i].name, sizeof(rows[i].name));
		uses[namesakes[i]]++;
	}
	for (size_t i = 0; i < count; i++)
		namesakes[i] = uses[namesakes[i]];
	intern_free(&names);
	free(uses);
	return namesakes;
}

/* The source file or image tells most namesakes apart, and the link address tells the rest. */
void data_rows_finish(struct data_rows *rows)
{
	for (int round = 0; round < 2; round++) {
		uint32_t *namesakes = count_namesakes(rows->rows);

		ARRAY_FOREACH(row, rows->rows) {
			if (namesakes[row - rows->rows] < 2 || !row->image)
				continue;
			row->name = round ? intern_format("%s at %#" PRIx64, row->name, row->start)
					  : intern_format("%s [%s]", row->name,
							  row->file ?: row->image->name);
		}
		free(namesakes);
	}
	intern_free(&rows->place_keys);
	intern_free(&rows->name_keys);
	arrfree(rows->row_of_place);
}
