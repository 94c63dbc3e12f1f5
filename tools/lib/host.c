/* Messages, checked allocation, and the escaping of untrusted text. */
#include "tools/lib/host.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "tools/lib/array.h"

/* stb_ds's hashes shift bytes into an int's sign bit, which GCC and Clang define. */
// NOLINTNEXTLINE(readability-redundant-declaration): it adds the attribute
__attribute__((no_sanitize("shift"))) size_t stbds_hash_bytes(void *p, size_t len, size_t seed);
__attribute__((no_sanitize("shift"))) static size_t stbds_siphash_bytes(void *p, size_t len,
									size_t seed);

#define STB_DS_IMPLEMENTATION
#include <stb/stb_ds.h>

static int fatal_status = EXIT_FAILURE;

static _Noreturn void out_of_memory(void)
{
	fputs("bareprof: out of memory\n", stderr);
	exit(fatal_status);
}

void *allocate(size_t count, size_t size)
{
	void *memory = calloc(max_u64(count, 1), max_u64(size, 1));

	if (!memory)
		out_of_memory();
	return memory;
}

void *reallocate(void *memory, size_t count, size_t size)
{
	memory = reallocarray(memory, max_u64(count, 1), max_u64(size, 1));
	if (!memory)
		out_of_memory();
	return memory;
}

static PRINTF(1, 0) char *format_list(const char *format, va_list arguments)
{
	char *text;

	if (vasprintf(&text, format, arguments) < 0)
		out_of_memory();
	return text;
}

char *format_text(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *text = format_list(format, arguments);
	va_end(arguments);
	return text;
}

/* Control codes, line separators, overrides of direction, and what UTF-8 or XML forbids. */
static bool is_unsafe(uint32_t code)
{
	return code < ' ' || (code >= 0x7f && code <= 0x9f) || (code >= 0x2028 && code <= 0x202e) ||
	       (code >= 0x2066 && code <= 0x2069) || (code >= 0xd800 && code <= 0xdfff) ||
	       code == 0xfffe || code == 0xffff || code > 0x10ffff;
}

/* The bytes in the character at `text`, or 0 if it is malformed or unsafe. */
static size_t safe_length(const uint8_t *text)
{
	static const uint32_t smallest[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};

	if (*text < 0x80)
		return !is_unsafe(*text);
	size_t length = *text >= 0xf8 ? 0 : *text >= 0xf0 ? 4 : *text >= 0xe0 ? 3 : 2;
	if (*text < 0xc0 || !length)
		return 0;
	uint32_t code = *text & (0x7fU >> length);
	for (size_t i = 1; i < length; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (text[i] & 0x3fU);
	}
	return code < smallest[length] || is_unsafe(code) ? 0 : length;
}

char *safe_text(const char *text)
{
	char *copy = allocate(strlen(text) + 1, strlen("\\xNN"));

	for (char *end = copy; *text;) {
		size_t length = safe_length((const uint8_t *)text);

		if (length)
			end = mempcpy(end, text, length);
		else
			end += sprintf(end, "\\x%02x", (uint8_t)*text);
		text += max_u64(length, 1);
	}
	return copy;
}

static PRINTF(1, 0) void say_list(const char *format, va_list arguments)
{
	char *text = format_list(format, arguments);
	char *safe = safe_text(text);

	fprintf(stderr, "bareprof: %s\n", safe);
	free(safe);
	free(text);
}

void say(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	say_list(format, arguments);
	va_end(arguments);
}

void fatal_with(int status, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	say_list(format, arguments);
	va_end(arguments);
	exit(status);
}

void fatal(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	say_list(format, arguments);
	va_end(arguments);
	exit(fatal_status);
}

void set_fatal_status(int status)
{
	fatal_status = status;
}

bool wants_color(FILE *stream)
{
	const char *refusal = getenv("NO_COLOR");

	return isatty(fileno(stream)) && !(refusal && *refusal);
}

double seconds_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / (double)NS_PER_SECOND;
}
