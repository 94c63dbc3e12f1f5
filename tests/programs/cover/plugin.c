/* A library for linux/plugins.c. Its one function, WORK, takes ten turns. */
void WORK(long unused);

void WORK(long unused)
{
	__asm__ volatile("mov $10, %0; 1: dec %0; jnz 1b" : "=r"(unused));
}
