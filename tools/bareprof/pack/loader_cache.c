/* Parses /etc/ld.so.cache. */
#include "tools/bareprof/pack/loader_cache.h"

#include <string.h>

#include "tools/lib/array.h"

#define CACHE_MAGIC  "glibc-ld.so.cache1.1"
#define FLAGS_X86_64 0x303
#define MAX_SIZE     (64 * MIB)

/* Strings are given as offsets from this header. */
struct cache {
	char magic[20];
	uint32_t count;
	uint32_t unused[6];
	struct cache_entry {
		uint32_t flags, name, path;
		uint32_t unused[3];
	} entries[];
};

static char *contents; /* with a NUL after them */
static size_t contents_size;

static void read_contents(void)
{
	FILE *file = fopen(LOADER_CACHE, "re");
	long size = file && fseek(file, 0, SEEK_END) == 0 ? ftell(file) : 0;

	contents = allocate(min_u64((uint64_t)size, MAX_SIZE) + 1, 1);
	if (!file)
		return;
	rewind(file);
	contents_size = fread(contents, 1, min_u64((uint64_t)size, MAX_SIZE), file);
	fclose(file);
}

const char **loader_cache_find(const char *name)
{
	const char **paths = NULL;

	if (!contents)
		read_contents();

	/* Before glibc 2.32 a table in an older format comes first. */
	const char *start = memmem(contents, contents_size, CACHE_MAGIC, strlen(CACHE_MAGIC));
	size_t size = start ? contents_size - (size_t)(start - contents) : 0;
	if (size < sizeof(struct cache) || (start - contents) % 4)
		return NULL;
	const struct cache *cache = (const struct cache *)start;
	size_t count = min_u64(cache->count, (size - sizeof(*cache)) / sizeof(*cache->entries));
	for (const struct cache_entry *entry = cache->entries; entry < cache->entries + count;
	     entry++)
		if (entry->flags == FLAGS_X86_64 && entry->name < size && entry->path < size &&
		    strcmp(start + entry->name, name) == 0)
			arrput(paths, start + entry->path);
	return paths;
}
