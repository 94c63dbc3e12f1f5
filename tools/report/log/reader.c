/* Splits a pmclog file into records, and checks each of them. */
#include "tools/report/log/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/lib/claims.h"
#include "tools/lib/host.h"
#include "tools/lib/intern.h"
#include "tools/report/log/legacy.h"
#include "tools/serial-decode/record.h"

#define BUFFER_SIZE (128 * KIB) /* stays in the cache between the copy and its use */
#define FIRST_WORD  4           /* length, type and magic: the same in every version */

/* FreeBSD's newer `pmc` tool puts blocks of its own before the records. */
#define WRAPPER_MAGIC 0x504d434cU
#define WRAPPER_END   0

struct wrapper_block {
	uint8_t type, unused;
	uint16_t size;
	uint32_t reserved;
};

struct reader {
	const char *path;
	int file;
	uint64_t first; /* the offset of the first record */
	enum layout layout;
	char *damage;
	uint64_t offset;     /* of the buffer in the file */
	size_t filled, used; /* bytes of it */
	_Alignas(8) uint8_t converted[LEGACY_MAX_CONVERTED];
	_Alignas(8) uint8_t buffer[BUFFER_SIZE];
};

static size_t read_at(struct reader *reader, uint64_t offset, size_t size)
{
	ssize_t got = pread(reader->file, reader->buffer, size, (off_t)offset);

	if (got < 0)
		fatal("cannot read %s: %s", reader->path, strerror(errno));
	return (size_t)got;
}

/* A report may read its input twice, which a pipe does not allow, so the input is copied. */
static struct {
	const char *path;
	int file;
} spooled;

static void spool(struct reader *reader)
{
	FILE *copy = tmpfile();
	ssize_t got = -1;

	while (copy && (got = read(reader->file, reader->buffer, BUFFER_SIZE)) > 0)
		fwrite(reader->buffer, 1, (size_t)got, copy);
	if (got < 0 || fflush(copy) != 0 || ferror(copy) || dup2(fileno(copy), reader->file) < 0)
		fatal("cannot copy %s to a temporary file: %s", reader->path, strerror(errno));
	fclose(copy);
	spooled.path = reader->path;
	spooled.file = fcntl(reader->file, F_DUPFD_CLOEXEC, 0);
}

static bool starts_wrapper(const void *bytes, size_t size)
{
	uint32_t magic = WRAPPER_MAGIC;

	return size >= sizeof(magic) && memcmp(bytes, &magic, sizeof(magic)) == 0;
}

bool starts_profile(const void *bytes, size_t size)
{
	return starts_wrapper(bytes, size) || legacy_layout(bytes, size) != LAYOUT_UNKNOWN;
}

static uint64_t skip_wrapper(struct reader *reader)
{
	struct wrapper_block block;
	uint64_t offset = sizeof(block);

	if (!starts_wrapper(reader->buffer, read_at(reader, 0, sizeof(block))))
		return 0;
	while (read_at(reader, offset, sizeof(block)) == sizeof(block)) {
		memcpy(&block, reader->buffer, sizeof(block));
		offset += sizeof(block) + block.size;
		if (block.type == WRAPPER_END)
			break;
	}
	return offset;
}

static void recognise(struct reader *reader)
{
	reader->first = skip_wrapper(reader);
	size_t size = read_at(reader, reader->first, sizeof(struct pmclog_initialize));
	if (!size)
		fatal("%s is empty", reader->path);
	reader->layout = legacy_layout(reader->buffer, size);
	if (reader->layout == LAYOUT_UNKNOWN)
		fatal("%s is not a pmclog profile; a serial capture needs `bareprof decode` first",
		      reader->path);
}

struct reader *reader_open(const char *path)
{
	struct reader *reader = allocate(1, sizeof(*reader));
	bool is_input = strcmp(path, "-") == 0;
	struct stat status;

	claim_input(path);
	reader->path = intern_text(is_input ? "standard input" : path);
	if (spooled.path && strcmp(spooled.path, reader->path) == 0)
		reader->file = dup(spooled.file);
	else
		reader->file = is_input ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
	if (reader->file < 0 || fstat(reader->file, &status) != 0)
		fatal("cannot open %s: %s", reader->path, strerror(errno));
	if (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode))
		spool(reader);
	recognise(reader);
	return reader;
}

static size_t header_size(const struct reader *reader)
{
	return reader->layout == LAYOUT_SHORT ? LEGACY_HEADER_SIZE : sizeof(struct pmclog_header);
}

static bool is_framed(const struct pmclog_header *record, size_t least)
{
	return record->magic == PMCLOG_MAGIC && record->length >= least &&
	       record->length <= PMCLOG_MAX_RECORD && record->length % 4 == 0;
}

ALWAYS_INLINE bool is_whole(const struct reader *reader)
{
	const struct pmclog_header *record = (const void *)&reader->buffer[reader->used];
	size_t rest = reader->filled - reader->used;

	return rest >= FIRST_WORD &&
	       (record->length <= rest || !is_framed(record, header_size(reader)));
}

/* Refills the buffer from the first unused byte. Returns false at the end of the file. */
static bool refill(struct reader *reader)
{
	reader->offset += reader->used;
	reader->used = 0;
	reader->filled = read_at(reader, reader->offset, BUFFER_SIZE);
	if (reader->filled && !is_whole(reader))
		reader->damage = format_text("the file is cut short in the record at byte %" PRIu64,
					     reader->offset);
	return is_whole(reader);
}

/* Two runs share no process ids, event ids or clock, so they cannot be read as one. */
static _Noreturn void refuse_second_profile(const struct reader *reader)
{
	uint64_t offset = reader->offset + reader->used;

	fatal("%s holds a second profile; `head -c %" PRIu64 "` gives the first, and "
	      "`tail -c +%" PRIu64 "` the rest",
	      reader->path, offset, offset + 1);
}

/* Record types differ between layouts, so only a start in the file's own layout is certain. */
static bool starts_again(const struct reader *reader)
{
	return reader->offset + reader->used != reader->first &&
	       legacy_layout(&reader->buffer[reader->used], reader->filled - reader->used) ==
		       reader->layout;
}

static void check_after_end(struct reader *reader)
{
	reader->offset += reader->used;
	reader->used = 0;
	reader->filled = read_at(reader, reader->offset, sizeof(struct pmclog_initialize));
	if (starts_profile(reader->buffer, reader->filled))
		refuse_second_profile(reader);
	if (reader->filled)
		reader->damage = format_text("the profile ends at byte %" PRIu64
					     ", and what follows was not read",
					     reader->offset);
}

/* Returns the next record, or NULL if it is damaged. */
static const struct pmclog_header *take_record(struct reader *reader)
{
	const struct pmclog_header *stored = (const void *)&reader->buffer[reader->used];
	const struct pmclog_header *record = is_framed(stored, header_size(reader)) ? stored : NULL;

	if (starts_again(reader))
		refuse_second_profile(reader);
	if (record && reader->layout != LAYOUT_CURRENT)
		record = legacy_convert(reader->layout, stored, reader->converted);
	if (record && record_is_sound(record)) {
		reader->used += stored->length;
		return record;
	}
	reader->damage =
		format_text("the file is damaged at byte %" PRIu64 ", and was read up to there",
			    reader->offset + reader->used);
	return NULL;
}

/*
 * This is the fast path of take_record. It takes consecutive samples, and their accesses,
 * into `records` from index `count` on. Returns the new count.
 */
static size_t take_samples(struct reader *reader, const struct pmclog_header **records,
			   size_t count)
{
	const uint8_t *at = &reader->buffer[reader->used], *end = &reader->buffer[reader->filled];

	for (; count < READER_BATCH && end - at >= PMCLOG_MAX_RECORD; count++) {
		const struct pmclog_header *record = records[count] = (const void *)at;

		if ((record->type != PMCLOG_CALLCHAIN && !record_is_access(record)) ||
		    !is_framed(record, sizeof(struct pmclog_callchain)))
			break;
		at += record->length;
	}
	reader->used = (size_t)(at - reader->buffer);
	return count;
}

void reader_read_batches(struct reader *reader, batch_sink *sink, void *context)
{
	size_t most = reader->layout == LAYOUT_CURRENT ? READER_BATCH : 1; /* see `converted` */
	const struct pmclog_header *records[READER_BATCH];
	bool ended = false;

	free(reader->damage);
	reader->damage = NULL;
	reader->offset = reader->first;
	reader->used = reader->filled = 0;
	while (!ended && (is_whole(reader) || refill(reader))) {
		size_t count = 0;

		while (!ended && count < most && is_whole(reader)) {
			size_t before = count;

			if (reader->layout == LAYOUT_CURRENT)
				count = take_samples(reader, records, count);
			if (count != before)
				continue;

			const struct pmclog_header *record = records[count] = take_record(reader);

			count += record != NULL;
			ended = !record || record->type == PMCLOG_CLOSELOG;
		}
		sink(context, records, count);
	}
	if (ended && !reader->damage)
		check_after_end(reader);
}

struct single {
	record_sink *sink;
	void *context;
};

static void pass_singly(void *context, const struct pmclog_header *const *records, size_t count)
{
	const struct single *single = context;

	for (size_t i = 0; i < count; i++)
		single->sink(single->context, records[i]);
}

void reader_read(struct reader *reader, record_sink *sink, void *context)
{
	reader_read_batches(reader, pass_singly, &(struct single){sink, context});
}

const char *reader_damage(const struct reader *reader)
{
	return reader->damage;
}

void reader_close(struct reader *reader)
{
	close(reader->file);
	free(reader->damage);
	free(reader);
}
