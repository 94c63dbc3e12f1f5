/* Buffers records itself, so that a full disk still leaves a file of whole records. */
#include "tools/serial-decode/profile_file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tools/lib/host.h"
#include "tools/lib/intern.h"
#include "tools/lib/system.h"

struct profile_file {
	const char *path;
	FILE *stream;  /* only its descriptor is used, to see how far a write got */
	uint64_t size; /* of the whole records on disk */
	bool failed;
	size_t filled;
	uint8_t buffer[128 * KIB];
};

struct profile_file *profile_file_open(const char *path)
{
	struct profile_file *file = allocate(1, sizeof(*file));

	signal(SIGXFSZ, SIG_IGN);
	file->path = intern_text(path);
	file->stream = output_open(path);
	output_claim_old(file->stream);
	return file;
}

static size_t whole_records(const uint8_t *bytes, size_t size)
{
	size_t at = 0;

	while (at + sizeof(struct pmclog_header) <= size) {
		const struct pmclog_header *record = (const void *)(bytes + at);

		if (at + record->length > size)
			break;
		at += record->length;
	}
	return at;
}

static void flush(struct profile_file *file)
{
	size_t written = write_all(fileno(file->stream), file->buffer, file->filled);

	if (written < file->filled) {
		say("cannot write %s: %s", file->path, strerror(errno));
		file->failed = true;
		written = whole_records(file->buffer, written);
	}
	file->size += written;
	file->filled = 0;
}

bool profile_file_put(struct profile_file *file, const struct pmclog_header *record)
{
	if (file->filled + record->length > sizeof(file->buffer))
		flush(file);
	if (file->failed)
		return false;
	memcpy(file->buffer + file->filled, record, record->length);
	file->filled += record->length;
	return true;
}

static void keep_partial(const struct profile_file *file)
{
	const char *partial = unused_path(file->path, ".partial");
	char *self = format_text("/proc/self/fd/%d", fileno(file->stream));

	if (file->size && ftruncate(fileno(file->stream), (off_t)file->size) == 0) {
		if (linkat(AT_FDCWD, self, AT_FDCWD, partial, AT_SYMLINK_FOLLOW) == 0)
			say("the samples that fitted are in %s", partial);
		else
			say("cannot keep %s: %s", partial, strerror(errno));
	}
	free(self);
}

void profile_file_discard(struct profile_file *file)
{
	output_discard(file->stream);
	free(file);
}

const char *profile_file_close(struct profile_file *file, const char *other_path)
{
	flush(file);
	if (file->failed) {
		keep_partial(file);
		profile_file_discard(file);
		return NULL;
	}
	if (other_path)
		output_divert(file->stream, other_path);
	const char *path = output_close(file->stream, true);

	free(file);
	return path;
}
