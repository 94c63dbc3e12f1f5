#pragma once

void in_other_file();
void in_library();

// Each unit of work is 10,000 instructions.
__attribute__((always_inline)) static inline void spin(long units)
{
	long rounds = units * 5000;

	__asm__ volatile("1: dec %0; jnz 1b" : "+r"(rounds));
}
