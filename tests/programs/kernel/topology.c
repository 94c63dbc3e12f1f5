/*
 * Starts a thread for each CPU, which signs a fresh page with its APIC ID. Prints the APIC ID and
 * node of each thread, and then the files that the arguments name.
 */
#include <cpuid.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#define MAX_THREADS 8
#define PAGE        4096

static pthread_barrier_t all_started;
static struct place {
	unsigned apic_id, node;
} places[MAX_THREADS];

static void *sign_page(void *argument)
{
	struct place *place = argument;
	char *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	unsigned eax, ebx, ecx, edx;

	__cpuid(1, eax, ebx, ecx, edx);
	place->apic_id = ebx >> 24;
	getcpu(NULL, &place->node);
	snprintf(page + PAGE / 2, PAGE / 2, "page of APIC %u", place->apic_id);
	pthread_barrier_wait(&all_started);
	return NULL;
}

static void print_file(const char *path)
{
	FILE *file = fopen(path, "r");

	if (!file)
		exit(1);
	for (int byte; (byte = getc(file)) != EOF;)
		putchar(byte);
	fclose(file);
}

int main(int argc, char **argv)
{
	pthread_t threads[MAX_THREADS];

	pthread_barrier_init(&all_started, NULL, MAX_THREADS);
	for (int i = 1; i < MAX_THREADS; i++)
		pthread_create(&threads[i], NULL, sign_page, &places[i]);
	sign_page(&places[0]);
	for (int i = 0; i < MAX_THREADS; i++)
		printf("%u:%u%c", places[i].apic_id, places[i].node,
		       i + 1 < MAX_THREADS ? ' ' : '\n');
	for (int i = 1; i < argc; i++)
		print_file(argv[i]);
}
