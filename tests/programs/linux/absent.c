/* Makes system calls that the kernel lacks, each of them twice, and prints how many got ENOSYS. */
#include <errno.h>
#include <linux/futex.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int count, char **words)
{
	static const long calls[] = {SYS_userfaultfd,
				     SYS_rseq,
				     SYS_pidfd_open,
				     SYS_openat2,
				     SYS_capset,
				     SYS_pkey_free,
				     SYS_get_mempolicy,
				     SYS_set_mempolicy,
				     SYS_mbind,
				     2000,
				     2001};
	static const int operations[] = {FUTEX_LOCK_PI, FUTEX_WAKE_OP, 99};
	int word = 0, absent = 0;

	(void)words;
	for (int round = 0; round < 2 && count == 1; round++) {
		for (size_t i = 0; i < sizeof(calls) / sizeof(*calls); i++)
			absent += syscall(calls[i], 0, 0, 0, 0, 0, 0) < 0 && errno == ENOSYS;
		for (size_t i = 0; i < sizeof(operations) / sizeof(*operations); i++)
			absent += syscall(SYS_futex, &word, operations[i], 0, 0, &word, 0) < 0 &&
				  errno == ENOSYS;
	}
	printf("%d\n", absent);
	return 0;
}
