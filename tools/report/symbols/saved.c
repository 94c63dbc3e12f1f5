/* Writes and reads the function names that a profile carries. */
#include "tools/report/symbols/saved.h"

#include <string.h>

#include "tools/lib/array.h"
#include "tools/lib/intern.h"

/* A string that starts with this, right after a function's name, gives its source file. */
#define FILE_MARK "\001"

static void append(uint8_t **bytes, const void *data, size_t size)
{
	memcpy(arraddnptr(*bytes, size), data, size);
}

static void write_list(enum note_kind kind, const struct image *image,
		       const struct symbol *functions, uint64_t tsc, record_sink *sink,
		       void *context)
{
	struct note_symbols header = {.id = image->id};
	uint8_t *payload = NULL, *names = NULL;

	append(&payload, &header, sizeof(header));
	append(&names, "", 1);
	ARRAY_FOREACH(function, functions) {
		if (function > functions && function->start == function[-1].start)
			continue;
		struct saved_function saved = {
			.start = function->start,
			.size = (uint32_t)min_u64(function->end - function->start, UINT32_MAX),
			.name = function->name ? (uint32_t)arrlenu(names) : 0,
		};
		append(&payload, &saved, sizeof(saved));
		if (function->name)
			append(&names, function->name, strlen(function->name) + 1);
		if (function->name && function->file) {
			append(&names, FILE_MARK, strlen(FILE_MARK));
			append(&names, function->file, strlen(function->file) + 1);
		}
		header.count++;
	}
	memcpy(payload, &header, sizeof(header));
	append(&payload, names, arrlenu(names));
	note_write(sink, context, kind, tsc, payload, arrlenu(payload));
	arrfree(names);
	arrfree(payload);
}

void saved_write(const struct image *image, const struct symbol *functions, uint64_t tsc,
		 record_sink *sink, void *context)
{
	write_list(NOTE_SYMBOLS, image, functions, tsc, sink, context);
}

void saved_write_variables(const struct image *image, const struct symbol *variables, uint64_t tsc,
			   record_sink *sink, void *context)
{
	write_list(NOTE_VARIABLES, image, variables, tsc, sink, context);
}

static void read_names(struct symbol *function, const char *name, const char *end)
{
	const char *next = name + strlen(name) + 1;

	function->name = intern_text(name);
	if (next < end && *next == *FILE_MARK)
		function->file = intern_text(next + 1);
}

/* Returns whether the payload is meant for the image. */
static bool read_list(struct symbol **list, const struct image *image, const void *payload,
		      size_t size)
{
	const struct note_symbols *header = payload;
	const struct saved_function *saved = (const void *)(header + 1);

	if (size < sizeof(*header) || header->count > (size - sizeof(*header)) / sizeof(*saved) ||
	    !image->id.size || memcmp(&header->id, &image->id, sizeof(image->id)) != 0)
		return false;
	const char *names = (const char *)(saved + header->count);
	size_t names_size = (size_t)((const char *)payload + size - names);

	for (uint32_t i = 0; i < header->count; i++) {
		struct symbol function = {.start = saved[i].start,
					  .end = saved[i].start + saved[i].size};

		if (saved[i].name && saved[i].name < names_size)
			read_names(&function, names + saved[i].name, names + names_size);
		arrput(*list, function);
	}
	symbols_sort(*list);
	return true;
}

void saved_read_variables(struct image *image, const void *payload, size_t size)
{
	read_list(&image->saved_variables, image, payload, size);
}

void saved_read(struct image *image, const void *payload, size_t size)
{
	if (read_list(&image->saved, image, payload, size) && !image->path)
		image->label = image->name = intern_text("[generated]");
}
