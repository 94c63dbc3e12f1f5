/* stb's PNG encoder and decoder, built with -O2 and -O0. The makefile gives the flags. */
#include "bench/workloads/png.c" /* NOLINT(bugprone-suspicious-include) */
