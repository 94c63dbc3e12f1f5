/* Two processes pass a byte back and forth, so that each runs only briefly at a time. */
#include <unistd.h>

#ifndef EXCHANGES
#define EXCHANGES 30000
#endif

int main(void)
{
	int there[2], back[2];
	char ball = 0;

	if (pipe(there) || pipe(back))
		return 1;

	int is_child = fork() == 0;

	for (int i = 0; i < EXCHANGES; i++)
		if (write(is_child ? back[1] : there[1], &ball, 1) != 1 ||
		    read(is_child ? there[0] : back[0], &ball, 1) != 1)
			return 1;
	return 0;
}
