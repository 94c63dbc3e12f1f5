/* Finds and reads Go's table of functions, the pclntab. */
#include "tools/unwind/go_table.h"

#include "tools/lib/array.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1
#define MAX_HEADER 256 /* bytes, with the padding before the names */
#define MAX_NAME   4096

/* The start of runtime.moduledata. */
struct module {
	uint64_t header, names;
	uint64_t unused[20];
	uint64_t text;
};

/* This is runtime.pcHeader. The offsets of its tables count from its own start. */
struct header {
	uint32_t magic, unused_sizes;
	uint64_t function_count, unused_files, unused_text;
	uint64_t names, unused_tables[2], values, functions;
};

/* This is runtime.functab. One more entry than there are functions gives the end of the last. */
struct index_entry {
	uint32_t start, record;
};

/* The start of runtime._func. Go 1.20 added a line number before the last four bytes. */
struct record {
	uint32_t unused_start, name, unused_arguments[2], sizes, unused_tables[4];
	uint8_t tails[2][4]; /* the second byte of the tail holds the flags */
};

struct go_table {
	struct cursor bytes;
	struct header header;
	uint64_t text;
};

static struct cursor skip(struct cursor bytes, uint64_t offset)
{
	cursor_take(&bytes, offset);
	return bytes;
}

static bool copy(struct cursor bytes, void *out, size_t size)
{
	struct cursor field = cursor_take(&bytes, size);

	if (!field.bad)
		memcpy(out, field.at, size);
	return !field.bad;
}

static bool open_table(const struct unwind_image *image, const struct module *module,
		       struct go_table *table)
{
	if (module->names - module->header > MAX_HEADER)
		return false;
	table->bytes = unwind_image_at(image, module->header, 0);
	table->text = module->text;
	return copy(table->bytes, &table->header, sizeof(table->header)) &&
	       (table->header.magic == MAGIC_1_18 || table->header.magic == MAGIC_1_20) &&
	       module->names == module->header + table->header.names;
}

/* Only the module data says where Go's code starts, and a stripped file has no symbol for it. */
static bool find_table(const struct unwind_image *image, struct go_table *table)
{
	struct module module;

	for (size_t i = 0; i < image->segment_count; i++)
		for (struct cursor data = unwind_image_at(
			     image, align_up(image->segments[i].p_vaddr, sizeof(uint64_t)), PF_W);
		     copy(data, &module, sizeof(module)); cursor_take(&data, sizeof(uint64_t)))
			if (open_table(image, &module, table))
				return true;
	return false;
}

static const char *name_at(const struct go_table *table, uint32_t offset)
{
	struct cursor name = skip(skip(table->bytes, table->header.names), offset);

	return !name.bad && memchr(name.at, 0, min_u64(cursor_size(name), MAX_NAME))
		       ? (const char *)name.at
		       : "";
}

static bool read_function(const struct unwind_image *image, const struct go_table *table,
			  const struct index_entry entries[2], struct go_function *function)
{
	struct cursor code = unwind_image_at(image, table->text + entries[0].start, PF_X);
	struct record record;

	if (!copy(skip(skip(table->bytes, table->header.functions), entries[0].record), &record,
		  sizeof(record)))
		return false;
	*function = (struct go_function){
		.start = table->text + entries[0].start,
		.code = cursor_take(&code, entries[1].start - entries[0].start),
		.name = name_at(table, record.name),
		.flags = record.tails[table->header.magic == MAGIC_1_20][1],
		.sizes = skip(skip(table->bytes, table->header.values), record.sizes)};
	return record.sizes && cursor_has_more(&function->code);
}

struct go_function *go_functions(const struct unwind_image *image)
{
	struct go_function *functions = NULL, function;
	struct index_entry entries[2];
	struct go_table table;
	GElf_Shdr section;

	if (unwind_image_section(image, ".go.buildinfo", &section).bad ||
	    !find_table(image, &table))
		return NULL;

	struct cursor index = skip(table.bytes, table.header.functions);

	for (uint64_t i = 0;
	     i < table.header.function_count && copy(index, entries, sizeof(entries)) &&
	     entries[0].start <= entries[1].start;
	     i++, cursor_take(&index, sizeof(entries[0])))
		if (read_function(image, &table, entries, &function))
			arrput(functions, function);
	return functions;
}

/* A range is a zigzag-encoded change of size, then a length. A change of zero ends the list. */
bool go_next_range(struct cursor *sizes, struct go_range *range)
{
	uint32_t change = (uint32_t)cursor_leb(sizes, false);
	uint32_t length = (uint32_t)cursor_leb(sizes, false);

	if (!change || !length || sizes->bad)
		return false;
	range->size += (change >> 1) ^ -(change & 1);
	range->end += length;
	return true;
}
