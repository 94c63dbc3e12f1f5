/* Loading a profile of any version, from any bytes that start like one. */
#include <sys/mman.h>
#include <unistd.h>

#include "tests/fuzz/fuzz.h"
#include "tools/report/log/legacy.h"
#include "tools/report/log/reader.h"
#include "tools/report/profile/profile.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct profile_options options = {.branches = true, .root = "nowhere"};

	if (!size || legacy_layout(data, size) == LAYOUT_UNKNOWN)
		return 0;
	for (size_t at = sizeof(uint32_t); at < size; at += sizeof(uint32_t))
		if (starts_profile(data + at, size - at))
			return 0; /* the reader would end the process */
	int file = memfd_create("profile", 0);
	char *path = format_text("/proc/self/fd/%d", file);

	if (write(file, data, size) == (ssize_t)size)
		profile_free(profile_load(path, &options));
	free(path);
	close(file);
	return 0;
}
