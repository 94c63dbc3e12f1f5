/* Tables that number distinct keys from 0, in the order in which they are first seen. */
#pragma once

#include "tools/lib/host.h"

#define NO_INDEX UINT32_MAX

/* All zeros is an empty table. */
struct intern {
	struct intern_slot *slots;
	uint32_t mask;
	struct intern_entry *entries;
	uint64_t *keys;
};

/*
 * Returns the number of `key`, and copies it if new. A struct used as a key must have no padding.
 */
uint32_t intern(struct intern *table, const void *key, size_t size);

/* Returns the number of `key`, or NO_INDEX if the table does not have it. */
uint32_t intern_find(const struct intern *table, const void *key, size_t size);

/* Returns the stored key, aligned to 8 bytes. It may move when another key is added. */
const void *intern_key(const struct intern *table, uint32_t index);

void intern_free(struct intern *table);

/* Returns a copy that is never freed. Equal texts get the same address. */
const char *intern_text(const char *text);

/* The same for safe_text(text). */
const char *intern_safe(const char *text);

/* The same for text that the caller allocated, which is freed. */
const char *intern_owned(char *text);
#define intern_format(...) intern_owned(format_text(__VA_ARGS__))

/* The same for safe_text of a field that need not end in NUL. */
const char *intern_field(const char *field, size_t size);
