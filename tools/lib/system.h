/* Helpers for files and descriptors. A failure is fatal, except in write_all. */
#pragma once

#include <sys/types.h>

#include "common/base.h"

/* The path of "kernel.elf" or another part: beside this executable, or in ../lib/bareprof. */
char *part_path(const char *name);

/* Opens a descriptor above the standard three, closed on exec. */
int open_or_fail(const char *path, int flags);

/* An empty file in memory. */
int memory_file(void);

/* Waits for room, even on a non-blocking file. A failure returns less than `size`, with errno. */
size_t write_all(int file, const void *bytes, size_t size);
void write_or_fail(int file, const void *bytes, size_t size, const char *what);

/* Appends up to `size` bytes from `offset` of one file to another, and returns how many. */
uint64_t copy_bytes(int to, int from, off_t offset, uint64_t size, const char *what);

/* Makes sure that no file opened later gets the number of a closed standard stream. */
void reserve_standard_streams(void);
