/* Its instructions are 50% in half, 30% in third and 20% in fifth: 20 million in all. */
#define SPENDS(name, instructions)                                            \
	__attribute__((noinline)) static void name(void)                      \
	{                                                                     \
		long turns = (instructions) / 2;                              \
		__asm__ volatile("1: dec %0; jnz 1b # " #name : "+r"(turns)); \
	}

SPENDS(half, 5000)
SPENDS(third, 3000)
SPENDS(fifth, 2000)

#ifndef ROUNDS
#define ROUNDS 2000
#endif

int main(void)
{
	for (int i = 0; i < ROUNDS; i++) {
		half();
		third();
		fifth();
	}
	return 0;
}
