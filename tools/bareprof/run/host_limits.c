/* Reads numbers from /proc and /sys. */
#include "tools/bareprof/run/host_limits.h"

#include <stdlib.h>
#include <string.h>

#include "tools/lib/host.h"

/* Returns the rest of the first line that starts with `label`, for the caller to free, or NULL. */
static char *find_line(const char *path, const char *label)
{
	FILE *file = fopen(path, "re");
	char *line = NULL, *rest = NULL;
	size_t capacity = 0;

	if (!file)
		return NULL;
	while (!rest && getline(&line, &capacity, file) > 0)
		if (strncmp(line, label, strlen(label)) == 0)
			rest = format_text("%.*s", (int)strcspn(line + strlen(label), "\n"),
					   line + strlen(label));
	free(line);
	fclose(file);
	return rest;
}

uint64_t host_number(const char *path, const char *label, uint64_t otherwise)
{
	char *text = find_line(path, label), *end = text;
	uint64_t number = text ? strtoull(text, &end, 10) : 0;
	bool is_number = end != text;

	free(text);
	return is_number ? number : otherwise;
}

/* The lowest limit of this process's cgroup and those above it, in version 2 of cgroups. */
static uint64_t cgroup_limit(void)
{
	char *group = find_line("/proc/self/cgroup", "0::");
	uint64_t limit = UINT64_MAX;

	for (char *end = group ? strchr(group, '\0') : NULL; end; end = strrchr(group, '/')) {
		*end = '\0';
		char *path = format_text("/sys/fs/cgroup%s/memory.max", group);
		limit = min_u64(limit, host_number(path, "", UINT64_MAX));
		free(path);
	}
	free(group);
	return limit;
}

uint64_t host_available_memory(void)
{
	uint64_t version_1_limit =
		host_number("/sys/fs/cgroup/memory/memory.limit_in_bytes", "", UINT64_MAX);

	return min_u64(host_number("/proc/meminfo", "MemAvailable:", 0) * KIB,
		       min_u64(cgroup_limit(), version_1_limit));
}
