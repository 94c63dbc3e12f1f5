/* The program's x87, SSE, AVX and AVX-512 registers. The kernel itself never uses them. */
#pragma once

#include "common/base.h"

#define FPU_ALIGNMENT 64
#define FPU_MAX_SIZE  2688 /* the standard XSAVE layout, up to the end of AVX-512 */

/* Call this once on each CPU. */
void fpu_start(void);

/* XCR0, or 0 on a CPU that has only FXSAVE. */
uint64_t fpu_features(void);

/* An area is this many bytes, aligned to FPU_ALIGNMENT, and zeroed before its first use. */
size_t fpu_size(void);

void fpu_save(void *area);

/* Returns false, and loads nothing, if the area is malformed. */
bool fpu_load(const void *area);

/* Sets the registers as a new program finds them. */
void fpu_reset(void);
