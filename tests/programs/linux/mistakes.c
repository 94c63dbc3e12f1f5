/* Bad pointers, lengths and numbers in system calls. */
#include <poll.h>
#include <sys/uio.h>

#include "show.h"

static void bad_pointer(long bad)
{
	int zeros = open("/dev/zero", O_RDONLY), file = memfd_create("test", 0);

	SHOW(syscall(SYS_read, zeros, bad, 8));
	SHOW(syscall(SYS_write, file, bad, 8));
	SHOW(syscall(SYS_writev, file, bad, 1));
	SHOW(syscall(SYS_writev, file, &(struct iovec){(void *)bad, 8}, 1));
	SHOW(syscall(SYS_openat, AT_FDCWD, bad, O_RDONLY));
	SHOW(syscall(SYS_fstat, file, bad));
	SHOW(syscall(SYS_getcwd, bad, PAGE));
	SHOW(syscall(SYS_getdents64, open(".", O_RDONLY), bad, PAGE));
	SHOW(syscall(SYS_pipe, bad));
	SHOW(syscall(SYS_poll, bad, 1, 0));
	SHOW(syscall(SYS_execve, "mistakes", bad, NULL));
	SHOW(syscall(SYS_execve, "mistakes", (long[]){bad, 0}, NULL));
	SHOW(syscall(SYS_rt_sigaction, SIGUSR1, bad, NULL, 8));
	SHOW(syscall(SYS_rt_sigprocmask, SIG_BLOCK, NULL, bad, 8));
	SHOW(syscall(SYS_nanosleep, bad, NULL));
	SHOW(syscall(SYS_clock_gettime, CLOCK_MONOTONIC, bad));
	SHOW(syscall(SYS_futex, bad, 0, 0, NULL));
	SHOW(syscall(SYS_getrandom, bad, 8, 0));
	SHOW(syscall(SYS_uname, bad));
	SHOW_CHILD(__asm__ volatile("mov %0, %%rsp; syscall" : : "r"(bad), "a"(SYS_rt_sigreturn)));
}

static void bad_numbers(void)
{
	char *page = map(2 * PAGE, MAP_PRIVATE);
	int file = memfd_create("test", 0);

	munmap(page + PAGE, PAGE);
	SHOW(syscall(SYS_write, file, page, 2 * PAGE));
	SHOW(syscall(SYS_write, file, page, -1L));
	SHOW(syscall(SYS_write, -1, page, 1));
	SHOW(syscall(SYS_pwrite64, file, page, 1, -1L));
	SHOW(syscall(SYS_writev, file, page, 100000));
	SHOW(syscall(SYS_ftruncate, file, -1L));
	SHOW(syscall(SYS_dup2, file, INT32_MAX));
	SHOW(syscall(SYS_poll, page, INT32_MAX, 0));
	SHOW(syscall(SYS_openat, AT_FDCWD, memset(page, 'x', PAGE), O_RDONLY));
	SHOW(map(0, MAP_PRIVATE));
	SHOW(map(-PAGE, MAP_PRIVATE));
	SHOW(map(1L << 47, MAP_PRIVATE));
	SHOW(mmap((void *)0xffff800000000000, PAGE, PROT_READ,
		  MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0));
	SHOW(syscall(SYS_munmap, 0xffffffff80000000, PAGE));
	SHOW(syscall(SYS_munmap, page + 1, PAGE));
	SHOW(syscall(SYS_mprotect, 0xffffffff80000000, PAGE, PROT_READ));
	SHOW(syscall(SYS_mremap, page + PAGE, PAGE, 2 * PAGE, MREMAP_MAYMOVE));
	SHOW(syscall(SYS_brk, -PAGE) == syscall(SYS_brk, 0));
	SHOW(syscall(SYS_kill, getpid(), 65));
	SHOW(syscall(SYS_rt_sigaction, 65, NULL, NULL, 8));
	SHOW(syscall(SYS_clock_gettime, 99, page));
	SHOW(syscall(SYS_nanosleep, &(struct timespec){0, -1}, NULL));
	SHOW(syscall(1000));
}

int main(void)
{
	bad_pointer(PAGE);
	bad_pointer((long)0x8000000000000000);
	bad_pointer((long)0xffff800000100000);
	bad_pointer((long)0xffffffff80200000);
	bad_numbers();
	return 0;
}
