/* Runs three equal loops that it has made, and names them for perf. The last has two names. */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int main(void)
{
	static const char loop[] = "\x48\xff\xcf\x75\xfb\xc3"; /* dec rdi; jnz to it; ret */
	char path[32], *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
				    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	FILE *map = fopen(path, "w");

	for (size_t i = 0; i < 3; i++)
		((void (*)(long))memcpy(code + 16 * i, loop, sizeof(loop)))(2000000);
	fprintf(map, "%lx 10 first\n", (long)code);
	fprintf(map, "%p 0x10 second\r\n", code + 16);
	fprintf(map, "%p 10 old\nnonsense\n%p 8 new", code + 32, code + 32);
	return fclose(map);
}
