/* Joins the results in a folder. Those in an unmounted volume are first copied out by mtools. */
#include "tools/bareprof/receive/stick_results.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/stick.h"
#include "tools/lib/claims.h"
#include "tools/lib/host.h"
#include "tools/lib/intern.h"
#include "tools/lib/scratch.h"
#include "tools/lib/system.h"

#define NUMBER         "[0-9][0-9][0-9][0-9]"
#define RESULTS        NUMBER "-" NUMBER STICK_RESULT
#define KERNELS        NUMBER STICK_KERNEL
#define SECTOR         512
#define BOOT_SIGNATURE 0xaa55
#define PARTITION_GPT  0xee

struct boot_sector {
	uint8_t code[446];
	struct {
		uint8_t unused[4], type, end[3];
		uint32_t first_sector, sector_count;
	} __attribute__((packed)) partitions[4];
	uint16_t signature;
} __attribute__((packed));

static bool matches(const char *pattern, const char *name)
{
	return fnmatch(pattern, name, FNM_CASEFOLD) == 0;
}

/* A kernel shows that a run exists as well as its plan does, and is quicker to copy. */
static int is_wanted(const struct dirent *entry)
{
	return matches(RESULTS, entry->d_name) || matches(KERNELS, entry->d_name);
}

/* Returns false if it is empty. The line end parts a result that was cut short from the next. */
static bool append_result(int stream, const char *folder, const char *name)
{
	const char *path = intern_format("%s/%s", folder, name);
	int file = open_or_fail(path, O_RDONLY);

	claim_input(path);
	say("reading %s", name);
	uint64_t size = copy_bytes(stream, file, 0, UINT64_MAX, path);

	write_or_fail(stream, "\n", 1, path);
	close(file);
	return size;
}

/* In the order of their bytes, a run's results come together, the newest last, before its kernel.
 */
static int compare_names(const struct dirent **one, const struct dirent **other)
{
	return strcasecmp((*one)->d_name, (*other)->d_name);
}

static struct stick_results join_results(const char *folder, const char *source)
{
	struct dirent **names = NULL;
	int count = scandir(folder, &names, is_wanted, compare_names), stream = memory_file();
	struct stick_results results = {.path = intern_format("/proc/self/fd/%d", stream)};
	int newest = -1;

	for (int i = 0; i < count; i++) {
		const char *name = names[i]->d_name;

		newest = matches(RESULTS, name) ? i : newest;
		if (i + 1 < count && strncmp(name, names[i + 1]->d_name, STICK_DIGITS) == 0)
			continue;
		results.lacks_last_run =
			newest < 0 || !append_result(stream, folder, names[newest]->d_name);
		if (results.lacks_last_run)
			say("run %ld has no result", strtol(name, NULL, 10));
		newest = -1;
	}
	for (int i = 0; i < count; i++)
		free(names[i]);
	free(names);
	if (lseek(stream, 0, SEEK_END) == 0)
		fatal("%s holds no results; they are saved only when it is booted by UEFI", source);
	return results;
}

/* The disk is standard input to mtools, which would read options into some file names. */
static bool copy_results(int disk, uint64_t first_sector)
{
	const char *volume = intern_format("/dev/stdin@@%" PRIu64, first_sector * SECTOR);
	const char *results = "::/" STICK_FOLDER "/" RESULTS,
		   *kernels = "::/" STICK_FOLDER "/" KERNELS;

	return scratch_try(
		(const char *[]){"mcopy", "-n", "-i", volume, results, kernels, ".", NULL}, disk,
		"mtools");
}

/* What could be copied from a damaged volume is still read. */
static struct stick_results read_disk(int disk, const struct boot_sector *boot, const char *source)
{
	bool is_found = copy_results(disk, 0);

	if (!is_found && boot->partitions[0].type == PARTITION_GPT)
		fatal("%s has a GPT; name one of its partitions, or the mounted folder", source);
	for (size_t i = 0; !is_found && i < COUNT_OF(boot->partitions); i++)
		is_found = boot->partitions[i].type &&
			   copy_results(disk, boot->partitions[i].first_sector);
	claim_input(source);
	return join_results(scratch_path("."), source);
}

struct stick_results stick_results(const char *source)
{
	const char *folder = intern_format("%s/" STICK_FOLDER, source);
	struct stick_results results = {.path = source};
	struct boot_sector boot;
	struct stat status;

	if (strcmp(source, "-") == 0 || stat(source, &status) != 0)
		return results;
	if (S_ISDIR(status.st_mode))
		return join_results(stat(folder, &status) == 0 && S_ISDIR(status.st_mode) ? folder
											  : source,
				    source);
	if (!S_ISREG(status.st_mode) && !S_ISBLK(status.st_mode))
		return results;
	int file = open_or_fail(source, O_RDONLY);

	/* A capture may have the signature by chance, but not a run of zeros as well. */
	if (read(file, &boot, sizeof(boot)) == sizeof(boot) && boot.signature == BOOT_SIGNATURE &&
	    memmem(&boot, sizeof(boot), (char[8]){0}, 8))
		results = read_disk(file, &boot, source);
	close(file);
	return results;
}
