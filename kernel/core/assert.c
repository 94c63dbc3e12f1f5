#include "kernel/core/assert.h"
#include "arch/x86/cpu.h"
#include "kernel/core/format.h"

/* The trap handler reports the panic, since it may use the stack walker and the link. */
void panic(const char *pattern, ...)
{
	char message[160];
	va_list arguments;

	va_start(arguments, pattern);
	format_list(message, sizeof(message), pattern, arguments);
	va_end(arguments);
	__asm__ volatile("int %0" : : "i"(VECTOR_PANIC), "D"(message) : "memory");
	cpu_halt();
}
