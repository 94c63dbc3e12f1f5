/* Reports paths that the program did not find, so the host can suggest packing them. */
#include "kernel/link/print.h"
#include "kernel/linux/files/path.h"
#include "kernel/profile/profile.h"

#define MAX_MISSED 32768
#define SLOTS      (2 * MAX_MISSED)

static bool is_repeat(const char *path)
{
	static uint64_t *hashes;
	static unsigned count;
	uint64_t hash = text_hash(path) ?: 1, slot = hash % SLOTS;

	if (!hashes)
		hashes = need(heap_alloc(SLOTS * sizeof(*hashes)));
	for (; hashes[slot]; slot = (slot + 1) % SLOTS)
		if (hashes[slot] == hash)
			return true;
	if (count == MAX_MISSED)
		return true;
	if (++count == MAX_MISSED)
		notice("the program missed %u paths; any more are not listed", count);
	hashes[slot] = hash;
	return false;
}

void missed_path(const struct node *folder, const char *name, const char *rest)
{
	static char buffer[PATH_MAX], path[PATH_MAX];

	profile_pause();
	const char *above = folder == root_folder() ? "" : node_path(folder, buffer);

	if (above && format(path, sizeof(path), "%s/%s%s", above, name, rest) < sizeof(path) - 1 &&
	    !is_repeat(path))
		profile_missed(MISSED_PATH, 0, path);
	profile_resume();
}
