/* Which code lies where in each address space, for the stack walk and for the log. */
#pragma once

#include "kernel/profile/profile.h"

/* Boot only, before any other call. The plan holds the host's paths and the unwind tables. */
void code_start(const struct plan *checked);

/* Describes the kernel's own text. */
struct code code_of_kernel(void);

/* Returns the stack walk's map of the kernel's C code, without its entry and boot code. */
const struct unwind_map *code_kernel_map(void);

/* Gives a child its parent's code. Needs the kernel lock. Returns false if memory is exhausted. */
bool code_copy_all(struct space *to, const struct space *from);

/* Logs NOTE_IMAGE and MAP_IN for one piece of an ELF file. */
void code_log(uint32_t pid, const struct code *code);

/* Logs a record that ends in the code's path on the host, after `size` fixed bytes. */
void code_log_with_path(enum pmclog_type type, const void *fixed, size_t size,
			const struct code *code);

void code_log_unmap(uint32_t pid, uint64_t start, uint64_t end);
