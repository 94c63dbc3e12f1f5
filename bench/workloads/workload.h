/* A workload is a small driver for a real library. Every run of it does the same work. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Does one round, of some tens of millions of instructions, and returns a checksum. */
uint64_t workload_round(void);

/* Fills `text` with words and lines, the same each time. */
void workload_text(char *text, size_t size);

/* Ends the program unless `good`. */
void workload_check(int good, const char *what);

#ifdef __cplusplus
}
#endif
