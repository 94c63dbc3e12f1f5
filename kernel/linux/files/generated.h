/* /dev, /proc and /sys. */
#pragma once

#include "kernel/linux/files/file.h"
#include "kernel/print.h"

#define LINUX_RELEASE "6.1.0-bareprof"

void devices_start(void);
void proc_start(void);
void machine_start(void);

struct node *null_device(void);
long random_read(struct file *file, struct transfer *transfer);

/* A file whose text is made each time it is opened. */
struct generator {
	const char *path;
	void (*generate)(struct node *into);
};

void generators_add(const struct generator *generators, size_t count);

/* For a generator: these add to the end of the file. */
void append(struct node *into, const char *text, size_t size);

#define APPEND(into, ...)                                                       \
	do {                                                                    \
		char line_[256];                                                \
		append(into, line_, format(line_, sizeof(line_), __VA_ARGS__)); \
	} while (0)
