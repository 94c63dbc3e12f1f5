/* Appends data for the kernel to a file: the plan, or the host window. Any failure is fatal. */
#pragma once

#include <sys/types.h>

#include "common/plan.h"

/* Gaps are holes in the file, and so read as zeros. */
struct writer {
	int file;
	uint64_t size, limit;
};

struct plan_span put_bytes(struct writer *writer, const void *bytes, size_t size);
struct plan_span put_string(struct writer *writer, const char *text);
struct plan_span put_strings(struct writer *writer, char *const *strings, size_t count);

/* Copies up to `size` bytes from `offset` of a file to whole pages. Its holes stay holes. */
struct plan_span put_pages(struct writer *writer, int from, off_t offset, uint64_t size,
			   const char *name);

/* Compiles the unwind table of an ELF file with code. For any other file, returns all zeros. */
struct plan_image put_image(struct writer *writer, const char *path);
