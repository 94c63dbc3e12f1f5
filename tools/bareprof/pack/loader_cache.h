/* The index of libraries that ldconfig writes for glibc's loader. */
#pragma once

#define LOADER_CACHE "/etc/ld.so.cache"

/*
 * Each x86-64 path listed for a library, as an array of array.h for the caller to free. There are
 * several where the loader chooses by the CPU's features. The strings stay valid.
 */
const char **loader_cache_find(const char *name);
