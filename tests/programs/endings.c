/* usage: endings HOW. Works for 10 million instructions, says so, and then does not exit. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static volatile char *page;

int main(int argc, char **argv)
{
	long rounds = 5000000;

	__asm__ volatile("1: dec %0; jnz 1b" : "+r"(rounds));
	if (argc < 2 || write(STDOUT_FILENO, "worked\n", 7) < 0)
		return 1;
	if (!strcmp(argv[1], "crash"))
		__builtin_trap();
	if (!strcmp(argv[1], "deadlock"))
		pause();
	while (!strcmp(argv[1], "memory") && (page = malloc(4000)))
		*page = 1;
	while (strcmp(argv[1], "print") != 0 || write(STDOUT_FILENO, "more\n", 5) > 0)
		continue;
	return 1;
}
