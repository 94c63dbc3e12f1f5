/* Files, folders, links and locks. The working directory holds "packed", with 10,000 bytes. */
#include <dirent.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include "show.h"

static char buffer[5 * PAGE];
static struct stat status;

static long checksum(const char *path)
{
	int file = open(path, O_RDONLY);
	unsigned long sum = 0;

	for (long size; (size = read(file, buffer, sizeof(buffer))) > 0;)
		for (long i = 0; i < size; i++)
			sum = sum * 31 + (unsigned char)buffer[i] + 1;
	close(file);
	return (long)(sum >> 1);
}

static void contents(void)
{
	int file = open("new", O_RDWR | O_CREAT | O_EXCL, 0666);
	struct iovec parts[] = {{"ab", 2}, {NULL, 0}, {"cde", 3}};

	SHOW(writev(file, parts, 3));
	SHOW(pwrite(file, "far", 3, 3 * MEGA));
	SHOW(lseek(file, 0, SEEK_CUR));
	SHOW(lseek(file, -1, SEEK_END));
	SHOW(lseek(file, -1, SEEK_SET));
	SHOW(checksum("new"));
	SHOW(ftruncate(file, 3));
	SHOW(ftruncate(file, 9000));
	SHOW(checksum("new"));
	SHOW(fcntl(file, F_SETFL, O_APPEND));
	SHOW(write(file, "end", 3));
	SHOW(fstat(file, &status) ?: status.st_size);
	SHOW(status.st_mode);
	SHOW(open("new", O_CREAT | O_EXCL, 0666));
	SHOW(close(file));
	SHOW(close(file));
}

static void packed(void)
{
	int file = open("packed", O_RDWR), copy = creat("copy", 0600);
	const char *view = mmap(NULL, 3 * PAGE, PROT_READ, MAP_SHARED, open("packed", O_RDONLY), 0);

	SHOW(sendfile(copy, file, NULL, MEGA));
	SHOW(checksum("copy") == checksum("packed"));
	SHOW(peek(view + 5000));
	SHOW(pwrite(file, "!", 1, 5000));
	SHOW(peek(view + 5000));
	SHOW(ftruncate(file, 100));
	SHOW_CHILD(peek(view + 5000));
	SHOW(ftruncate(file, 10000));
	SHOW(peek(view + 100) + peek(view + 5000));
	SHOW(checksum("packed"));
	SHOW(read(copy, buffer, 1));
}

static void names(void)
{
	SHOW(mkdir("a", 0777) | mkdir("a/b/", 0777) | mkdir("empty", 0777));
	SHOW(mkdir("a", 0777));
	SHOW(mkdir("absent/b", 0777));
	SHOW(symlink("../../new", "a/b/up") | symlink("loop", "loop") | symlink("a/b", "b"));
	SHOW(checksum("b/up") == checksum("b/../b/./up"));
	SHOW(readlink("b/up", buffer, 4));
	SHOW(readlink("new", buffer, 4));
	SHOW(open("loop", O_RDONLY));
	SHOW(open("b", O_RDONLY | O_NOFOLLOW));
	SHOW(open("new/", O_RDONLY));
	SHOW(open("a", O_WRONLY));
	SHOW(open("", O_RDONLY));
	SHOW(read(open("a", O_RDONLY), buffer, 1));
	SHOW(symlink("made", "dangling") ?: close(creat("dangling", 0600)) ?: access("made", F_OK));
	SHOW(link("new", "a/twin") ?: stat("new", &status) ?: (long)status.st_nlink);
	SHOW(rename("a", "a/b/c"));
	SHOW(rename("empty", "a"));
	SHOW(rename("new", "empty"));
	SHOW(rename("empty", "new"));
	SHOW(rename("new", "a/twin") ?: access("new", F_OK));
	SHOW(rename("a", "empty") ?: access("empty/b", F_OK));
	SHOW(rmdir("empty"));
	SHOW(unlink("empty"));
	SHOW(access("new", X_OK));
	SHOW(chmod("new", 0500) ?: access("new", X_OK));
	SHOW(utimensat(AT_FDCWD, "new", (struct timespec[]){{1, 0}, {77, 0}}, 0) ?: stat("new", &status) ?: status.st_mtime);
}

static void listing(void)
{
	long removed = 0;

	SHOW(mkdir("many", 0777) ?: chdir("many"));
	for (int i = 0; i < 3000; i++) {
		snprintf(buffer, sizeof(buffer), "file %d", i);
		close(creat(buffer, 0600));
	}
	DIR *folder = opendir(".");

	for (const struct dirent *entry; folder && (entry = readdir(folder));)
		removed += unlink(entry->d_name) == 0;
	SHOW(removed);
	SHOW(strcmp(strrchr(getcwd(buffer, sizeof(buffer)), '/'), "/many"));
	SHOW(chdir("..") ?: rmdir("many"));
}

static long lock(int file, short type, long start, long size)
{
	return fcntl(file, F_SETLK,
		     &(struct flock){.l_type = type, .l_start = start, .l_len = size});
}

static void locks(void)
{
	int file = open("copy", O_RDWR), other = open("copy", O_RDWR);

	SHOW(lock(file, F_WRLCK, 10, 30) ?: lock(file, F_UNLCK, 20, 10));
	SHOW_CHILD(SHOW(lock(file, F_RDLCK, 19, 1)); SHOW(lock(file, F_WRLCK, 20, 10));
		   SHOW(lock(file, F_RDLCK, 39, 0)));
	SHOW(flock(file, LOCK_SH) ?: flock(other, LOCK_EX | LOCK_NB));
	SHOW(close(file) ?: flock(other, LOCK_EX | LOCK_NB));
	SHOW_CHILD(SHOW(lock(other, F_WRLCK, 0, 0)));
}

static void descriptors(void)
{
	int file = open("copy", O_RDONLY | O_CLOEXEC);

	SHOW(dup2(file, 700));
	SHOW(fcntl(700, F_GETFD) * 10 + fcntl(file, F_GETFD));
	SHOW(fcntl(file, F_DUPFD, 700));
	SHOW(read(700, buffer, 5) + lseek(file, 0, SEEK_CUR));
	SHOW(checksum("/dev/fd/700") == checksum("copy"));
	SHOW(unlink("copy") ?: read(file, buffer, 5));
	SHOW(read(open("/dev/zero", O_RDONLY), buffer, sizeof(buffer)) + buffer[PAGE]);
	SHOW(read(open("/dev/null", O_RDONLY), buffer, 1));
	SHOW(write(open("/dev/full", O_WRONLY), buffer, 1));
	SHOW(read(open("/dev/urandom", O_RDONLY), buffer, 300));
	SHOW(isatty(file));
	SHOW(checksum("/proc/self/cmdline"));
	SHOW(checksum("/proc/self/exe") == checksum("files"));
}

int main(void)
{
	umask(022);
	contents();
	packed();
	names();
	listing();
	locks();
	descriptors();
	return 0;
}
