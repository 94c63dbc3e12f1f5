/* Every path is opened one component at a time, so that it cannot leave the folder. */
#include "tools/bareprof/receive/guest_files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/lib/host.h"
#include "tools/lib/system.h"

#define FOLDER_FLAGS (O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)

struct guest_files {
	char *profile, *root_path;
	int root;
	uint64_t saved;
	bool failed;

	/* The current file or link, while `path` is not NULL. */
	char *path;
	int folder, file; /* a link has no `file` */
	uint32_t mode;
	uint64_t size, received;
	char target[PATH_MAX];
};

struct guest_files *guest_files_open(const char *profile)
{
	struct guest_files *files = allocate(1, sizeof(*files));

	files->profile = format_text("%s", profile);
	files->root = files->folder = files->file = -1;
	return files;
}

static void forget_current(struct guest_files *files)
{
	if (files->file >= 0)
		close(files->file);
	if (files->folder >= 0)
		close(files->folder);
	free(files->path);
	files->path = NULL;
	files->folder = files->file = -1;
}

static void fail(struct guest_files *files)
{
	say("cannot save the program's %s in %s: %s", files->path, files->root_path,
	    strerror(errno));
	files->failed = true;
}

static bool make_root(struct guest_files *files)
{
	for (unsigned number = 1; files->root < 0; number++) {
		free(files->root_path);
		files->root_path = number == 1 ? format_text("%s.files", files->profile)
					       : format_text("%s.files.%u", files->profile, number);
		if (mkdir(files->root_path, ACCESSPERMS) == 0)
			files->root = open(files->root_path, FOLDER_FLAGS);
		else if (errno == EEXIST)
			continue;
		break;
	}
	return files->root >= 0;
}

/* Makes the folders above `path`, and returns the last one open, or -1. */
static int open_folder(const struct guest_files *files, char *path)
{
	const char *name = basename(path);
	int folder = openat(files->root, ".", FOLDER_FLAGS);

	for (char *part = path + strspn(path, "/"); part < name && folder >= 0;
	     part += strspn(part, "/")) {
		int parent = folder;
		char *end = strchr(part, '/');

		*end = '\0';
		folder = -1;
		if (strcmp(part, "..") == 0)
			errno = EINVAL;
		else if (mkdirat(parent, part, ACCESSPERMS) == 0 || errno == EEXIST)
			folder = openat(parent, part, FOLDER_FLAGS);
		close(parent);
		*end = '/';
		part = end;
	}
	return folder;
}

static bool create(struct guest_files *files, uint32_t mode)
{
	const char *name = basename(files->path);

	files->mode = mode;
	files->folder = open_folder(files, files->path);
	if (files->folder < 0)
		return false;
	if (S_ISDIR(mode)) {
		files->size = 0;
		return mkdirat(files->folder, name, ACCESSPERMS) == 0 || errno == EEXIST;
	}
	if (S_ISLNK(mode) || mode == WIRE_HARD_LINK) {
		errno = ENAMETOOLONG;
		return files->size < sizeof(files->target);
	}
	files->file = openat(files->folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
			     (mode & ACCESSPERMS) | S_IRUSR | S_IWUSR);
	return files->file >= 0;
}

void guest_files_begin(struct guest_files *files, const void *message, size_t size)
{
	const size_t path_at = offsetof(struct wire_file, path);
	struct wire_file head;

	guest_files_end(files);
	if (size <= path_at)
		return;
	memcpy(&head, message, path_at);
	files->path = format_text("%.*s", (int)(size - path_at), (const char *)message + path_at);
	files->size = head.size;
	files->received = 0;
	if (!make_root(files) || !create(files, head.mode)) {
		fail(files);
		forget_current(files);
	}
}

void guest_files_write(struct guest_files *files, const void *data, size_t size)
{
	if (!files->path)
		return;
	size = min_u64(size, files->size - files->received);
	if (files->file < 0) {
		memcpy(files->target + files->received, data, size);
	} else if (write_all(files->file, data, size) < size) {
		fail(files);
		guest_files_end(files);
		return;
	}
	files->received += size;
}

void guest_files_skip(struct guest_files *files, const void *message, size_t size)
{
	uint64_t hole;

	if (files->file < 0 || size < sizeof(hole))
		return;
	memcpy(&hole, message, sizeof(hole));
	uint64_t end = files->received + min_u64(hole, files->size - files->received);

	if (ftruncate(files->file, (off_t)end) != 0 || lseek(files->file, 0, SEEK_END) < 0) {
		fail(files);
		guest_files_end(files);
		return;
	}
	files->received = end;
}

static bool make_link(struct guest_files *files)
{
	const char *name = basename(files->path);

	if (S_ISLNK(files->mode))
		return symlinkat(files->target, files->folder, name) == 0;
	int folder = open_folder(files, files->target);

	if (folder < 0)
		return false;
	bool made = linkat(folder, basename(files->target), files->folder, name, 0) == 0;

	close(folder);
	return made;
}

static void mark_partial(const struct guest_files *files)
{
	const char *name = basename(files->path);
	char *partial = format_text("%s.partial", name);
	bool renamed = files->file >= 0 && renameat2(files->folder, name, files->folder, partial,
						     RENAME_NOREPLACE) == 0;

	say("the program's %s is incomplete%s%s", files->path, renamed ? ", and is saved as " : "",
	    renamed ? partial : "");
	free(partial);
}

void guest_files_end(struct guest_files *files)
{
	if (!files->path)
		return;
	bool is_link = files->file < 0 && files->size;

	if (is_link)
		files->target[files->received] = '\0';
	if (files->received < files->size)
		mark_partial(files);
	else if (is_link && !make_link(files))
		fail(files);
	else
		files->saved++;
	forget_current(files);
}

FILE *guest_files_read(const struct guest_files *files, const char *folder, const char *name)
{
	int parent = openat(files->root, folder, FOLDER_FLAGS);
	int file = openat(parent, name, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);

	if (parent >= 0)
		close(parent);
	return file < 0 ? NULL : fdopen(file, "r");
}

bool guest_files_close(struct guest_files *files)
{
	guest_files_end(files);
	bool succeeded = !files->failed;

	if (files->saved)
		say("what the program wrote is in %s", files->root_path);
	if (files->root >= 0)
		close(files->root);
	free(files->root_path);
	free(files->profile);
	free(files);
	return succeeded;
}
