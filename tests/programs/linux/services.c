/* What servers need besides sockets: epoll, signalfd, splice, seals, locks and shared memory. */
#include <sched.h>
#include <sys/epoll.h>
#include <sys/shm.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include "show.h"

static char buffer[300000];

static int watch(int set, int number, uint32_t events)
{
	return epoll_ctl(set, EPOLL_CTL_ADD, number, &(struct epoll_event){events, {0}});
}

/* Returns the first events, or 0. */
static long next_events(int set, int milliseconds)
{
	struct epoll_event event = {0};

	epoll_wait(set, &event, 1, milliseconds);
	return event.events;
}

static void edges_and_nesting(void)
{
	int inner = epoll_create1(0), outer = epoll_create1(0), pair[2];

	SHOW(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, pair));
	SHOW(watch(inner, pair[0], EPOLLIN | EPOLLOUT | EPOLLET) + watch(outer, inner, EPOLLIN));
	SHOW(watch(inner, outer, EPOLLIN));
	SHOW(next_events(inner, 0));
	SHOW(next_events(outer, 0));
	SHOW_CHILD(SHOW(write(pair[1], "ab", 2)));
	SHOW(next_events(outer, 0));
	SHOW(next_events(inner, 0));
	SHOW(read(pair[0], buffer, 1) + next_events(inner, 0));
	while (write(pair[0], buffer, 1000) > 0)
		continue;
	SHOW(next_events(inner, 0));
	while (read(pair[1], buffer, 1000) > 0)
		continue;
	SHOW(next_events(inner, 0));
	SHOW(close(pair[0]) + close(pair[1]) + next_events(outer, 0));
	SHOW(pipe(pair) + watch(inner, pair[0], EPOLLIN | EPOLLET) + write(pair[1], "ab", 2));
	SHOW(next_events(inner, 0));
	SHOW(read(pair[0], buffer, 1) + next_events(inner, 0));
	SHOW(close(pair[1]) ?: next_events(inner, 0));
}

static void signals_as_input(void)
{
	struct signalfd_siginfo records[3];
	int set = epoll_create1(0);
	sigset_t mask;

	sigemptyset(&mask);
	sigaddset(&mask, SIGUSR1);
	sigaddset(&mask, SIGURG);
	sigprocmask(SIG_BLOCK, &mask, NULL);
	int number = signalfd(-1, &mask, SFD_NONBLOCK);

	SHOW(read(number, records, sizeof(records)));
	SHOW(watch(set, number, EPOLLIN) + next_events(set, 0));
	if (fork() == 0)
		_exit(usleep(5000) + kill(getppid(), SIGURG));
	SHOW(next_events(set, 5000));
	SHOW(status_of(-1) + sigqueue(getpid(), SIGUSR1, (union sigval){42}));
	SHOW(read(number, records, 9));
	SHOW(read(number, records, sizeof(records)));
	SHOW(records[0].ssi_int * 100L + records[1].ssi_signo);
	SHOW(next_events(set, 0));
}

static void splicing(void)
{
	int file = memfd_create("file", 0), first[2], second[2], pair[2];
	off_t offset = 2;

	SHOW(pipe(first) + pipe(second) + socketpair(AF_UNIX, SOCK_STREAM, 0, pair));
	SHOW(write(file, "abcdefgh", 8) + splice(file, &offset, first[1], NULL, 99, 0));
	SHOW(offset);
	SHOW(tee(first[0], second[1], 2, 0) + splice(first[0], NULL, pair[0], NULL, 99, 0));
	SHOW(splice(first[0], NULL, pair[0], NULL, 99, SPLICE_F_NONBLOCK));
	SHOW(splice(pair[1], NULL, second[1], NULL, 99, 0));
	SHOW(read(second[0], buffer, 99) == 8 && !memcmp(buffer, "cdcdefgh", 8));
	SHOW(splice(file, NULL, pair[0], NULL, 1, 0));
	SHOW(splice(first[0], NULL, epoll_create1(0), NULL, 1, 0));
	if (fork() == 0)
		_exit(usleep(5000) + write(first[1], "late", 4) < 0);
	close(first[1]);
	SHOW(splice(first[0], NULL, file, NULL, 99, 0));
	SHOW(status_of(-1) + splice(first[0], NULL, file, NULL, 99, 0));
}

static void pipe_sizes(void)
{
	int ends[2];

	SHOW(pipe2(ends, O_NONBLOCK) ?: fcntl(ends[0], F_SETPIPE_SZ, 5000));
	SHOW(write(ends[1], buffer, sizeof(buffer)));
	SHOW(read(ends[0], buffer, PAGE) + write(ends[1], "wrapped", 7));
	SHOW(fcntl(ends[0], F_SETPIPE_SZ, PAGE));
	SHOW(fcntl(ends[0], F_SETPIPE_SZ, 200000) == fcntl(ends[1], F_GETPIPE_SZ));
	SHOW(read(ends[0], buffer, sizeof(buffer)));
	SHOW(memcmp(buffer + PAGE, "wrapped", 7) == 0);
	SHOW(write(ends[1], buffer, sizeof(buffer)));
}

#define PUNCH_HOLE (FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE)

static void holes(void)
{
	int file = memfd_create("holes", 0);

	SHOW(ftruncate(file, 4 * PAGE));
	char *pages = mmap(NULL, 4 * PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);

	memset(pages, 1, 4 * PAGE);
	SHOW(fallocate(file, PUNCH_HOLE, PAGE - 1, PAGE + 2));
	SHOW(lseek(file, 0, SEEK_HOLE) + 10 * lseek(file, PAGE, SEEK_DATA));
	for (long at = PAGE - 2; at < 3 * PAGE; at += at % PAGE == 1 ? PAGE - 3 : 1)
		SHOW(peek(pages + at));
	poke(pages + PAGE, 2);
	SHOW(pread(file, buffer, 1, PAGE) + buffer[0]);
	SHOW(fallocate(file, PUNCH_HOLE, 3 * PAGE, MEGA) ?: lseek(file, 0, SEEK_END));
}

static void seals(void)
{
	int file = memfd_create("sealed", MFD_ALLOW_SEALING);

	SHOW(fcntl(memfd_create("plain", 0), F_ADD_SEALS, F_SEAL_GROW));
	SHOW(ftruncate(file, PAGE) ?: fcntl(file, F_ADD_SEALS, F_SEAL_GROW | F_SEAL_SHRINK));
	SHOW(ftruncate(file, 1) + ftruncate(file, 2 * PAGE) + pwrite(file, "a", 1, PAGE));
	char *page = mmap(NULL, PAGE, PROT_WRITE, MAP_SHARED, file, 0);

	SHOW(fcntl(file, F_ADD_SEALS, F_SEAL_WRITE));
	SHOW(munmap(page, PAGE) ?: fcntl(file, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_SEAL));
	SHOW(write(file, "a", 1));
	SHOW(fallocate(file, PUNCH_HOLE, 0, 1));
	SHOW(mmap(NULL, PAGE, PROT_WRITE, MAP_SHARED, file, 0));
	SHOW(fcntl(file, F_GET_SEALS));
}

static long lock(int file, int command, short type, long start, long size)
{
	struct flock range = {.l_type = type, .l_start = start, .l_len = size};

	return fcntl(file, command, &range) ?: range.l_start * 1000 + range.l_len;
}

static void locks_and_exchange(void)
{
	int file = open("locked", O_CREAT | O_TRUNC | O_RDWR, 0600);

	SHOW(lock(file, F_SETLK, F_WRLCK, 10, 5) + lock(file, F_SETLK, F_WRLCK, 15, 5));
	SHOW(lock(file, F_SETLK, F_RDLCK, 30, 5));
	SHOW_CHILD(SHOW(lock(file, F_GETLK, F_WRLCK, 0, 0)));
	SHOW(lock(open("locked", O_RDONLY), F_SETLK, F_WRLCK, 0, 1));
	SHOW(renameat2(AT_FDCWD, "locked", AT_FDCWD, "folder", RENAME_EXCHANGE));
	SHOW(mkdir("folder", 0700)
		     ?: renameat2(AT_FDCWD, "locked", AT_FDCWD, "folder", RENAME_EXCHANGE));
	SHOW(rmdir("locked") + unlink("folder"));
}

static void memory(void)
{
	int id = shmget(IPC_PRIVATE, 100, 0600);
	char *shared = shmat(id, NULL, 0), *space = map(8 * MEGA, MAP_PRIVATE);
	struct shmid_ds status;

	SHOW(shmctl(id, IPC_RMID, NULL));
	SHOW_CHILD(poke(shared, 7), SHOW(shmctl(id, IPC_STAT, &status) ?: (long)status.shm_nattch));
	SHOW(peek(shared));
	SHOW(shmdt(shared) ?: shmctl(id, IPC_STAT, &status));
	munmap(space, 8 * MEGA);
	char *stack = mmap(space + 7 * MEGA, PAGE, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_GROWSDOWN, -1, 0);

	SHOW_CHILD(poke(stack - 1, 1), poke(stack - 3 * PAGE, 1));
}

static void bad_arguments(void)
{
	int ends[2], file = memfd_create("file", 0);
	struct stat status;

	SHOW(pipe(ends) ?: fsync(ends[0]));
	SHOW(posix_fadvise(ends[0], 0, 0, POSIX_FADV_NORMAL));
	SHOW(fstatat(AT_FDCWD, ".", &status, 1));
	SHOW(unlinkat(AT_FDCWD, "absent", 1));
	SHOW(preadv(file, &(struct iovec){buffer, 1}, 1, -1));
	SHOW(msync(map(PAGE, MAP_SHARED), PAGE, MS_SYNC | MS_ASYNC));
	SHOW(sched_get_priority_max(SCHED_FIFO) + sched_get_priority_min(SCHED_FIFO));
	SHOW(sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){1}));
	SHOW_CHILD(SHOW(setpgid(getppid(), 0)));
}

/* Passes 1,000 bytes through one pair of sockets, while epoll watches `idle` other pairs. */
static void watch_many(long idle)
{
	int set = epoll_create1(0), pair[2];

	for (long i = 400; i >= 0; i--)
		if (socketpair(AF_UNIX, SOCK_STREAM, 0, pair) ||
		    (i <= idle && watch(set, pair[0], EPOLLIN)))
			exit(1);
	for (int i = 0; i < 1000; i++)
		if (write(pair[1], "a", 1) + next_events(set, -1) + read(pair[0], buffer, 1) != 3)
			exit(1);
}

int main(int count, char **arguments)
{
	if (count > 1) {
		watch_many(strtol(arguments[1], NULL, 0));
		return 0;
	}
	edges_and_nesting();
	signals_as_input();
	splicing();
	pipe_sizes();
	holes();
	seals();
	locks_and_exchange();
	memory();
	bad_arguments();
	return 0;
}
