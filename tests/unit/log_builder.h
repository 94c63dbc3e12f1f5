/* Builds pmclog files record by record, and runs report formats on them. */
#pragma once

#include "common/note.h"
#include "tools/report/format/format.h"

#define LOG_ID  0xfff20700U
#define LOG_PID 2U

/* One log is built at a time. This starts it: a clock of 1 GHz, and "cycles" at a period of 100. */
void log_start(void);
void log_start_empty(void);
void log_set_time(uint64_t tsc);

void log_bytes(const void *data, size_t size);
void log_record(enum pmclog_type type, const void *record, size_t size, const char *path);
void log_note(enum note_kind kind, const void *payload, size_t size);
void log_event(uint32_t id, const char *name, uint64_t period);

/* Code of an image with a made-up build ID, whose functions are `names`, each 0x100 bytes long. */
void log_image(uint32_t pid, uint64_t start, const char *path, const char *const *names);

/* Callers are given as they are looked up, and logged one byte on. */
void log_chain(uint32_t id, uint32_t pid, uint32_t cpu, const uint64_t *frames, size_t depth);

#define LOG_SAMPLE(pid, ...)                                 \
	log_chain(LOG_ID, pid, 0, (uint64_t[]){__VA_ARGS__}, \
		  sizeof((uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t))

size_t log_size(void);

/* The profile of the first `size` bytes. */
struct profile *log_load(size_t size);

/* The whole log in one format; the text lasts until the next call. */
const char *log_report(const char *name, struct profile_options options);

/* What the last of those two said on standard error. */
const char *log_messages(void);

/* Whether a format takes a log of plain samples, without branch records or coverage. */
static inline bool log_suits(const struct format *format)
{
	return format->write == write_raw ||
	       !(format->flags & (FORMAT_BRANCHES | FORMAT_ACCESSES | FORMAT_READS_ITSELF));
}
