#include "tests/unit/log_builder.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tools/report/symbols/saved.h"

#define FUNCTION_SIZE 0x100

static uint8_t *bytes;
static uint64_t now;

void log_start_empty(void)
{
	arrfree(bytes);
	now = 0;
}

void log_start(void)
{
	struct pmclog_initialize first = {.version = PMCLOG_VERSION, .tsc_hz = NS_PER_SECOND};

	log_start_empty();
	log_record(PMCLOG_INITIALIZE, &first, sizeof(first), NULL);
	log_event(LOG_ID, "cycles", 100);
}

void log_set_time(uint64_t tsc)
{
	now = tsc;
}

void log_bytes(const void *data, size_t size)
{
	memcpy(arraddnptr(bytes, size), data, size);
}

void log_record(enum pmclog_type type, const void *record, size_t size, const char *path)
{
	size_t whole = size + (path ? strlen(path) + 1 : 0);
	struct pmclog_header header = pmclog_header(type, whole, now);

	log_bytes(&header, sizeof(header));
	log_bytes((const char *)record + sizeof(header), size - sizeof(header));
	log_bytes(path ?: "", whole - size);
	log_bytes("\0\0\0", header.length - whole);
}

static void append(void *context, const struct pmclog_header *record)
{
	(void)context;
	log_bytes(record, record->length);
}

void log_note(enum note_kind kind, const void *payload, size_t size)
{
	note_write(append, NULL, kind, now, payload, size);
}

void log_event(uint32_t id, const char *name, uint64_t period)
{
	struct pmclog_allocate_named record = {.id = id, .period = period};

	snprintf(record.name, sizeof(record.name), "%s", name);
	log_record(PMCLOG_PMCALLOCATEDYN, &record, sizeof(record), NULL);
}

void log_image(uint32_t pid, uint64_t start, const char *path, const char *const *names)
{
	size_t size = sizeof(struct note_image) + strlen(path) + 1;
	struct note_image *note = allocate(1, size);
	struct image image = {.id.size = NOTE_MAX_BUILD_ID};
	struct symbol *functions = NULL;

	for (uint64_t at = 0; *names; at += FUNCTION_SIZE)
		arrput(functions,
		       ((struct symbol){.start = at, .end = at + FUNCTION_SIZE, .name = *names++}));
	snprintf((char *)image.id.bytes, sizeof(image.id.bytes), "%s", path);
	*note = (struct note_image){
		start, start + arrlenu(functions) * FUNCTION_SIZE, start, pid, image.id.size, {0}};
	memcpy(note->build_id, image.id.bytes, image.id.size);
	memcpy(note->path, path, strlen(path) + 1);
	log_note(NOTE_IMAGE, note, size);
	saved_write(&image, functions, now, append, NULL);
	arrfree(functions);
	free(note);
}

void log_chain(uint32_t id, uint32_t pid, uint32_t cpu, const uint64_t *frames, size_t depth)
{
	size_t size = sizeof(struct pmclog_callchain) + depth * sizeof(uint64_t);
	struct pmclog_callchain *record = allocate(1, size);

	*record = (struct pmclog_callchain){
		.pid = pid, .tid = pid, .id = id, .flags = cpu << PMCLOG_CHAIN_CPU_SHIFT};
	for (size_t i = 0; i < depth; i++)
		record->frames[i] = frames[i] + (i > 0);
	log_record(PMCLOG_CALLCHAIN, record, size, NULL);
	free(record);
}

size_t log_size(void)
{
	return arrlenu(bytes);
}

static const char *log_path(size_t size)
{
	static int file;

	file = file ?: memfd_create("log", MFD_CLOEXEC);
	if (ftruncate(file, 0) != 0 || pwrite(file, bytes, size, 0) != (ssize_t)size)
		fatal("cannot write the log");
	return intern_owned(format_text("/proc/self/fd/%d", file));
}

static char *messages;

/* Sanitizers write to the descriptor, so they are still heard. */
static FILE *catch_messages(void)
{
	static size_t size;
	FILE *errors = stderr;

	free(messages);
	stderr = open_memstream(&messages, &size);
	return errors;
}

static void release_messages(FILE *errors)
{
	fclose(stderr);
	stderr = errors;
}

const char *log_messages(void)
{
	return messages;
}

struct profile *log_load(size_t size)
{
	FILE *errors = catch_messages();
	struct profile *profile = profile_load(log_path(size), &(struct profile_options){0});

	release_messages(errors);
	return profile;
}

const char *log_report(const char *name, struct profile_options options)
{
	static char *text;
	const struct format *format = formats;
	size_t size;

	while (strcmp(format->name, name) != 0)
		format++;
	free(text);
	options.branches = format->flags & FORMAT_BRANCHES;
	options.leaves_only = format->flags & FORMAT_LEAVES_ONLY;
	struct report report = {.path = log_path(log_size()),
				.options = options,
				.all_events = true,
				.out = open_memstream(&text, &size)};
	FILE *errors = catch_messages();
	report.profile = profile_load(report.path, &options);
	report.event = profile_event(report.profile, NULL);
	format->write(&report);
	release_messages(errors);
	fclose(report.out);
	profile_free(report.profile);
	return text;
}
