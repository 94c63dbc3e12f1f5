// Functions that share a name. Each has its own amount of work, so a report can be checked.
#include "namesakes.h"

#ifndef BOOL_WORK
#define BOOL_WORK 30
#endif

__attribute__((noipa)) void work(int)
{
	spin(70);
}

__attribute__((noipa)) void work(bool)
{
	spin(BOOL_WORK);
}

__attribute__((noipa)) static void local()
{
	spin(20);
}

// The name that GCC gives to a piece that it splits off.
__attribute__((noipa)) void match() __asm__("match.part.0");
void match()
{
	spin(5);
}

int main()
{
	work(1);
	work(true);
	local();
	match();
	in_other_file();
	in_library();
}
