/* What all host code shares: messages, memory, and files that are written whole or not at all. */
#pragma once

#include <stdio.h>

#include "common/base.h"

#define BAREPROF_VERSION "0.1.0"

/* The exit statuses. Those from 124 on mean what they do for timeout(1) and the shell. */
#define STATUS_USAGE      2
#define STATUS_TIMED_OUT  124
#define STATUS_FAILED     125
#define STATUS_CANNOT_RUN 126
#define STATUS_NOT_FOUND  127
#define STATUS_SIGNALLED  128

/* Prints "bareprof: " and one message on standard error. Its text is made safe for a terminal. */
PRINTF(1, 2) void say(const char *format, ...);

/* These print the message and exit. `fatal` uses the status of set_fatal_status, or else 1. */
PRINTF(2, 3) _Noreturn void fatal_with(int status, const char *format, ...);
PRINTF(1, 2) _Noreturn void fatal(const char *format, ...);
void set_fatal_status(int status);

/* None of these returns NULL; the caller frees the result. `allocate` zeroes it. */
__attribute__((malloc, returns_nonnull)) void *allocate(size_t count, size_t size);
__attribute__((returns_nonnull)) void *reallocate(void *memory, size_t count, size_t size);
__attribute__((malloc, returns_nonnull)) PRINTF(1, 2) char *format_text(const char *format, ...);

/* A copy in valid UTF-8, with control codes and stray bytes written as \xNN. */
__attribute__((malloc, returns_nonnull)) char *safe_text(const char *text);

/* Whether `stream` is a terminal and NO_COLOR is not set. */
bool wants_color(FILE *stream);

/* Seconds on a clock that never steps. */
double seconds_now(void);

bool is_standard_output(const char *path);

/*
 * Opens a file that appears at `path` only when output_close succeeds; until then it can also be
 * read, and an exit or a fatal signal removes it. NULL and "-" mean standard output, which like a
 * device or a pipe is written directly. It claims the path, as claims.h says. Any failure is fatal.
 */
FILE *output_open(const char *path);

/* Claims PATH.old too, for an output that will be closed with `keep_old`. */
void output_claim_old(FILE *stream);

/* Makes the file appear at another path in the same folder. */
void output_divert(FILE *stream, const char *path);

/* Records whether the last run failed. If so, an output goes to PATH.failed where PATH exists. */
void output_set_failed(bool failed);

/* Returns the first unused name of PATHSUFFIX, PATHSUFFIX.2, ..., or of PATH.1, PATH.2, ... */
const char *unused_path(const char *path, const char *suffix);

/* Returns where the file is. With `keep_old`, a file that is replaced stays as PATH.old. */
const char *output_close(FILE *stream, bool keep_old);
void output_discard(FILE *stream);
