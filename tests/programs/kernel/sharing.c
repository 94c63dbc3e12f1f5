/* Starts a child for each argument, which spins that many rounds of two instructions and exits. */
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		long rounds = strtol(argv[i], NULL, 10);

		if (fork() == 0) {
			__asm__ volatile("1: dec %0; jnz 1b" : "+r"(rounds));
			_exit(0);
		}
	}
	while (wait(NULL) > 0)
		continue;
	return 0;
}
