/* Finds bareprof's installed files, and wraps the system calls for files. */
#include "tools/lib/system.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "tools/lib/host.h"

char *part_path(const char *name)
{
	static const char *const folders[] = {".", "../lib/bareprof"};
	char *self = realpath("/proc/self/exe", NULL);
	char *found = NULL;

	if (!self)
		fatal("cannot find my own executable through /proc/self/exe: %s", strerror(errno));
	const char *folder = dirname(self);
	for (size_t i = 0; i < COUNT_OF(folders) && !found; i++) {
		char *path = format_text("%s/%s/%s", folder, folders[i], name);

		found = realpath(path, NULL);
		free(path);
	}
	if (!found)
		fatal("%s is neither in %s nor in %s/%s; build or install bareprof again", name,
		      folder, folder, folders[1]);
	free(self);
	return found;
}

int open_or_fail(const char *path, int flags)
{
	int file = open(path, flags | O_CLOEXEC | O_NOCTTY, 0666);

	if (file < 0)
		fatal("cannot %s %s: %s", flags & O_WRONLY ? "write" : "read", path,
		      strerror(errno));
	return file;
}

int memory_file(void)
{
	int file = memfd_create("bareprof", MFD_CLOEXEC);

	if (file < 0)
		fatal("cannot make a file in memory: %s", strerror(errno));
	return file;
}

size_t write_all(int file, const void *bytes, size_t size)
{
	struct pollfd room = {.fd = file, .events = POLLOUT};
	size_t done = 0;

	while (done < size) {
		ssize_t part = write(file, (const char *)bytes + done, size - done);

		if (part >= 0)
			done += (size_t)part;
		else if (errno == EAGAIN)
			poll(&room, 1, -1);
		else if (errno != EINTR)
			break;
	}
	return done;
}

void write_or_fail(int file, const void *bytes, size_t size, const char *what)
{
	if (write_all(file, bytes, size) < size)
		fatal("cannot write %s: %s", what, strerror(errno));
}

uint64_t copy_bytes(int to, int from, off_t offset, uint64_t size, const char *what)
{
	uint64_t done = 0;

	while (done < size) {
		ssize_t copied = sendfile(to, from, &offset, min_u64(size - done, GIB));

		if (copied < 0)
			fatal("cannot copy %s: %s", what, strerror(errno));
		if (copied == 0)
			break;
		done += (uint64_t)copied;
	}
	return done;
}

void reserve_standard_streams(void)
{
	for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
		if (fcntl(stream, F_GETFD) < 0)
			open_or_fail("/dev/null", O_RDWR);
}
