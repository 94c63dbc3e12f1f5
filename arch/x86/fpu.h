/* The program's x87, SSE, AVX, AVX-512 and AMX registers. The kernel itself never uses them. */
#pragma once

#include "common/base.h"

#define FPU_ALIGNMENT 64
#define FPU_MAX_SIZE  11008 /* the standard XSAVE layout, up to the end of AMX */
#define FPU_LEGACY    0x3   /* the bits in XCR0 for what FXSAVE saves */
#define FPU_TILE_DATA 18    /* the bit in XCR0 for AMX's tiles */

/* Call this once on each CPU. */
void fpu_start(void);

/* XCR0, or 0 on a CPU that has only FXSAVE. */
uint64_t fpu_features(void);

/* The same, but without AMX while its 8 KiB of tiles hold nothing. These are what gets saved. */
uint64_t fpu_features_in_use(void);

/* The features whose registers are in an area. Those of any other get their initial values. */
uint64_t fpu_features_saved(const void *area);

/* How many bytes at the start of an area hold these features. */
size_t fpu_size_of(uint64_t parts);

/* An area is this many bytes, aligned to FPU_ALIGNMENT, and zeroed before its first use. */
size_t fpu_size(void);

void fpu_save(void *area);

/* Returns false, and loads nothing, if the area is malformed. */
bool fpu_load(const void *area);

/* Sets the registers as a new program finds them. */
void fpu_reset(void);
