/* stb's PNG encoder and decoder, built with -O3 and -Os. The makefile gives the flags. */
#include "bench/workloads/png.c" /* NOLINT(bugprone-suspicious-include) */
