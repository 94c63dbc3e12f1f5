/* Puts the loader and runs on a volume, each file under a temporary name until it is on the device.
 */
#include "tools/bareprof/run/stick.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/stick.h"
#include "tools/bareprof/run/plan_writer.h"
#include "tools/lib/host.h"
#include "tools/lib/intern.h"
#include "tools/lib/system.h"

#define DEFAULT_LOADER "EFI/BOOT/BOOTX64.EFI"

static const char *unfinished; /* the file that is being written */

static void remove_unfinished(void)
{
	if (unfinished)
		unlink(unfinished);
}

static int begin_file(const char *path)
{
	if (!unfinished)
		atexit(remove_unfinished);
	unfinished = intern_format("%s.new", path);
	return open_or_fail(unfinished, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW);
}

static void finish_file(int file, const char *path)
{
	if (fsync(file) != 0 || close(file) != 0 || rename(unfinished, path) != 0)
		fatal("cannot write %s: %s", path, strerror(errno));
}

void stick_copy_part(const char *part, const char *path)
{
	char *source = part_path(part);
	int from = open_or_fail(source, O_RDONLY), to = begin_file(path);

	copy_bytes(to, from, 0, UINT64_MAX, path);
	finish_file(to, path);
	close(from);
	free(source);
}

/* Returns false if it was there already. */
static bool make_folder(const char *top, const char *name)
{
	const char *path = intern_format("%s/%s", top, name);

	if (mkdir(path, ACCESSPERMS) == 0)
		return true;
	if (errno != EEXIST)
		fatal("cannot make the folder %s: %s", path, strerror(errno));
	return false;
}

static bool have_same_contents(const char *one, const char *other)
{
	FILE *a = fopen(one, "re"), *b = fopen(other, "re");
	bool same = a && b;

	for (int byte = 0; same && byte != EOF;) {
		byte = getc(a);
		same = byte == getc(b);
	}
	if (a)
		fclose(a);
	if (b)
		fclose(b);
	return same;
}

bool stick_install_loader(const char *top)
{
	const char *own = intern_format("%s/" STICK_FOLDER "/" STICK_LOADER, top);
	const char *standard = intern_format("%s/" DEFAULT_LOADER, top);
	bool is_default = make_folder(top, "EFI") ? make_folder(top, "EFI/BOOT")
						  : have_same_contents(own, standard);

	make_folder(top, STICK_FOLDER);
	stick_copy_part("loader.efi", own);
	if (is_default)
		stick_copy_part("loader.efi", standard);
	return is_default;
}

const char *stick_run_path(const char *top, unsigned number, const char *suffix)
{
	return intern_format("%s/" STICK_FOLDER "/%04u%s", top, number, suffix);
}

/* Results count too, so that a new run never takes over those of one that was deleted. */
static unsigned long highest_number(DIR *folder)
{
	unsigned long highest = 0;

	for (const struct dirent *entry; (entry = readdir(folder));)
		if (strspn(entry->d_name, "0123456789") == STICK_DIGITS)
			highest = max_u64(highest, strtoul(entry->d_name, NULL, 10));
	return highest;
}

/* The plan comes last, since it is what makes the loader see the run. */
unsigned stick_add_run(const char *top, const struct invocation *run, const struct input *input)
{
	const char *path = intern_format("%s/" STICK_FOLDER, top);
	DIR *folder = opendir(path);

	if (!folder)
		fatal("cannot read %s: %s", path, strerror(errno));
	flock(dirfd(folder), LOCK_EX);
	unsigned number = (unsigned)highest_number(folder) + 1;

	if (number > STICK_MAX_NUMBER)
		fatal("%s already holds run %u, the last there can be", path, STICK_MAX_NUMBER);
	stick_copy_part("kernel.elf32", stick_run_path(top, number, STICK_KERNEL));
	int plan = begin_file(stick_run_path(top, number, STICK_PLAN));

	plan_write(plan, run, input);
	finish_file(plan, stick_run_path(top, number, STICK_PLAN));
	fsync(dirfd(folder));
	closedir(folder);
	return number;
}
