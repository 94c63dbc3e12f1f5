/*
 * Counts the distinct lines of its input with a hash table. It is much slower than it should be, on
 * purpose: docs/tutorial.md finds the cause and mends it.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BUCKETS 4096

struct entry {
	struct entry *next;
	char text[];
};

static struct entry *table[BUCKETS];

static unsigned hash(const char *text)
{
	unsigned sum = 0;

	while (*text)
		sum = sum * 32 + (unsigned char)*text++;
	return sum % BUCKETS;
}

/* Adds the line to the table, and returns 1 if it was new. */
__attribute__((noinline)) static int insert(const char *line)
{
	struct entry **bucket = &table[hash(line)];

	for (struct entry *entry = *bucket; entry; entry = entry->next)
		if (strcmp(entry->text, line) == 0)
			return 0;

	size_t size = strlen(line) + 1;
	struct entry *added = malloc(sizeof(*added) + size);

	if (!added)
		abort();
	memcpy(added->text, line, size);
	added->next = *bucket;
	*bucket = added;
	return 1;
}

int main(void)
{
	char line[256];
	int distinct = 0;

	while (fgets(line, sizeof(line), stdin))
		distinct += insert(line);
	printf("%d distinct lines\n", distinct);
	return 0;
}
