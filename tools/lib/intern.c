/* A hash table with open addressing, and the table of interned strings that is built on it. */
#include "tools/lib/intern.h"

#include <string.h>

#include "tools/lib/array.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#define FIRST_SLOTS 64

struct intern_slot {
	uint32_t hash;
	uint32_t number; /* the key's index plus one; 0 in a free slot */
};

struct intern_entry {
	size_t offset, size;
};

static void grow(struct intern *table)
{
	size_t old_count = table->slots ? (size_t)table->mask + 1 : 0;
	size_t count = max_u64(2 * old_count, FIRST_SLOTS);

	if (count > UINT32_MAX)
		fatal("the profile has too many distinct entries");
	struct intern_slot *slots = allocate(count, sizeof(*slots));
	table->mask = (uint32_t)(count - 1);
	for (size_t i = 0; i < old_count; i++) {
		if (!table->slots[i].number)
			continue;
		uint32_t at = table->slots[i].hash & table->mask;
		while (slots[at].number)
			at = (at + 1) & table->mask;
		slots[at] = table->slots[i];
	}
	free(table->slots);
	table->slots = slots;
}

static uint32_t append(struct intern *table, const void *key, size_t size)
{
	struct intern_entry entry = {.offset = arrlenu(table->keys), .size = size};

	memcpy(arraddnptr(table->keys, (size + 7) / sizeof(uint64_t)), key, size);
	arrput(table->entries, entry);
	return (uint32_t)arrlenu(table->entries);
}

/* Returns the key's slot, or the free one where it belongs. */
ALWAYS_INLINE struct intern_slot *find_slot(const struct intern *table, uint32_t hash,
					    const void *key, size_t size)
{
	for (uint32_t at = hash;; at++) {
		struct intern_slot *slot = &table->slots[at & table->mask];
		uint32_t index = slot->number - 1;

		if (!slot->number || (slot->hash == hash && table->entries[index].size == size &&
				      memcmp(intern_key(table, index), key, size) == 0))
			return slot;
	}
}

uint32_t intern(struct intern *table, const void *key, size_t size)
{
	uint32_t hash = (uint32_t)XXH3_64bits(key, size);

	if (2 * arrlenu(table->entries) >= table->mask)
		grow(table);
	struct intern_slot *slot = find_slot(table, hash, key, size);

	if (!slot->number)
		*slot = (struct intern_slot){hash, append(table, key, size)};
	return slot->number - 1;
}

uint32_t intern_find(const struct intern *table, const void *key, size_t size)
{
	if (!table->slots)
		return NO_INDEX;
	return find_slot(table, (uint32_t)XXH3_64bits(key, size), key, size)->number - 1;
}

const void *intern_key(const struct intern *table, uint32_t index)
{
	return &table->keys[table->entries[index].offset];
}

void intern_free(struct intern *table)
{
	free(table->slots);
	arrfree(table->entries);
	arrfree(table->keys);
	*table = (struct intern){0};
}

const char *intern_text(const char *text)
{
	static struct intern table;
	static char **copies;
	uint32_t index = intern(&table, text, strlen(text) + 1);

	if (index >= arrlenu(copies))
		arrput(copies, format_text("%s", text));
	return copies[index];
}

const char *intern_owned(char *text)
{
	const char *copy = intern_text(text);

	free(text);
	return copy;
}

const char *intern_safe(const char *text)
{
	return intern_owned(safe_text(text));
}

const char *intern_field(const char *field, size_t size)
{
	return intern_safe(intern_owned(format_text("%.*s", (int)size, field)));
}
