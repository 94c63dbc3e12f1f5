/* The files that the kernel provides: /dev, /proc and /sys. */
#pragma once

#include "kernel/link/print.h"
#include "kernel/linux/files/file.h"

#define LINUX_RELEASE "6.1.0-bareprof"

void devices_start(void);
void proc_start(void);
void machine_start(void);

struct node *null_device(void);
long random_read(struct file *file, struct transfer *transfer);

/* A file whose text is made at its first read, and again at each read from its start. */
struct generator {
	const char *path;
	void (*generate)(struct node *into);
	const char *text;                         /* the fixed contents, if `generate` is NULL */
	const struct file_operations *operations; /* NULL unless it may be written */
};

/* The files in the /proc folder of each process and thread. A null path ends the list. */
extern const struct generator process_generators[];

void generator_attach(const struct generator *generator, struct node *node);

/* Opens a new node, so that each open file has a text of its own. */
long generated_open(const struct node *node, int flags);
long generated_read(struct file *file, struct transfer *transfer);

extern const struct file_operations generated_operations;

/* Returns the thread that a node describes (for a process, its first), or NULL if it exited. */
struct thread *proc_thread(const struct node *node);

/* Removes the folder of an exited process or thread from /proc. It accepts NULL. */
void proc_forget(struct node *folder);

/* Generators use these to add text to the end of the file. */
void append(struct node *into, const char *text, size_t size);

#define APPEND(into, ...)                                                       \
	do {                                                                    \
		char line_[256];                                                \
		append(into, line_, format(line_, sizeof(line_), __VA_ARGS__)); \
	} while (0)
