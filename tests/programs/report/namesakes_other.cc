// Compiled once into the program and once into a library, with ENTRY and WORK defined.
#include "namesakes.h"

#ifndef WORK
#define WORK 10
#endif

__attribute__((noipa)) static void local()
{
	spin(WORK);
}

void ENTRY()
{
	local();
	__asm__ volatile("");
}
