/* A freestanding program that faults with an empty interrupt table, and a known value in R12. */
void start(void);

void start(void)
{
	static const char empty_table[10];

	__asm__ volatile("cli; lidt %0; movabs $0x1122334455667788, %%r12; .globl fault; fault: ud2"
			 :
			 : "m"(empty_table)
			 : "r12");
}
