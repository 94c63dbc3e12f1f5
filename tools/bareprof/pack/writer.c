#include "tools/bareprof/pack/writer.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tools/bareprof/pack/linking.h"
#include "tools/lib/array.h"
#include "tools/lib/binary.h"
#include "tools/lib/host.h"
#include "tools/lib/system.h"
#include "tools/unwind/compile.h"

#define WHAT "the run's files to memory"

/* Moves to the start of room for `size` more bytes, and returns where that is. */
static uint64_t begin(struct writer *writer, uint64_t alignment, uint64_t size, const char *name)
{
	uint64_t start = align_up(writer->size, alignment);

	if (start + size > writer->limit)
		fatal("%s brings the run's files to %" PRIu64 " MiB, and the limit is %" PRIu64
		      " MiB",
		      name, align_up(start + size, MIB) / MIB, writer->limit / MIB);
	lseek(writer->file, (off_t)start, SEEK_SET);
	return writer->size = start;
}

static void append(struct writer *writer, const void *bytes, size_t size)
{
	write_or_fail(writer->file, bytes, size, WHAT);
	writer->size += size;
}

struct plan_span put_bytes(struct writer *writer, const void *bytes, size_t size)
{
	struct plan_span span = {begin(writer, 8, size, "a table"), size};

	append(writer, bytes, size);
	return span;
}

struct plan_span put_string(struct writer *writer, const char *text)
{
	return put_bytes(writer, text, strlen(text) + 1);
}

struct plan_span put_strings(struct writer *writer, char *const *strings, size_t count)
{
	uint64_t start = begin(writer, 8, 0, "a table");

	for (size_t i = 0; i < count; i++)
		append(writer, strings[i], strlen(strings[i]) + 1);
	return (struct plan_span){start, writer->size - start};
}

/* Finds the next piece of a file that is no hole, or else its end. */
static struct plan_span next_data(int file, uint64_t at, uint64_t end)
{
	off_t start = lseek(file, (off_t)at, SEEK_DATA);

	if (start < 0)
		return errno == ENXIO ? (struct plan_span){end, 0}
				      : (struct plan_span){at, end - at};
	at = min_u64((uint64_t)start, end);
	return (struct plan_span){at, min_u64((uint64_t)lseek(file, start, SEEK_HOLE), end) - at};
}

/* The position in `from` is restored, because standard input shares it with other processes. */
struct plan_span put_pages(struct writer *writer, int from, off_t offset, uint64_t size,
			   const char *name)
{
	uint64_t start = begin(writer, PLAN_PAGE, align_up(size, PLAN_PAGE), name);
	uint64_t at = (uint64_t)offset, end = at + size;
	off_t position = lseek(from, 0, SEEK_CUR);

	while (at < end) {
		struct plan_span data = next_data(from, at, end);

		lseek(writer->file, (off_t)(start + data.offset) - offset, SEEK_SET);
		at = data.offset +
		     copy_bytes(writer->file, from, (off_t)data.offset, data.size, name);
		if (at < data.offset + data.size)
			end = at;
	}
	lseek(from, position, SEEK_SET);
	writer->size += align_up(end - (uint64_t)offset, PLAN_PAGE);
	return (struct plan_span){start, end - (uint64_t)offset};
}

struct plan_image put_image(struct writer *writer, const char *path)
{
	struct plan_image image = {0};
	Elf *elf = binary_open(path);

	if (elf && elf_is_loadable(elf)) {
		struct linking linking = linking_read(elf);
		struct build_id id = binary_build_id(elf);
		size_t size = 0;
		struct unwind_table *table = unwind_compile(elf, &size);

		image.host_path = put_string(writer, path);
		image.unwind = put_bytes(writer, table, size);
		image.build_id_size = id.size;
		memcpy(image.build_id, id.bytes, id.size);
		image.checks_leaks = linking.checks_leaks;
		arrfree(linking.needed);
		free(table);
	}
	binary_close(elf);
	return image;
}
