/* A library whose one function, WORK, spins. */
void WORK(long rounds);

void WORK(long rounds)
{
	__asm__ volatile("1: dec %0; jnz 1b" : "+r"(rounds));
}
