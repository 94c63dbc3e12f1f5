/*
 * usage: PROGRAM [prepare]. Prints a checksum, and the nanoseconds that one round took. With an
 * argument it only makes the input, so that a tool that counts whole runs can subtract that.
 */
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <time.h>

#include "bench/core/pair.h"
#include "include/bareprof.h"

#define PAGE 4096

__attribute__((weak)) void pair_prepare(void)
{
}

void *pair_memory(size_t size)
{
	char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	workload_check(memory != MAP_FAILED, "mapping memory");
	madvise(memory, size, MADV_NOHUGEPAGE);
	for (size_t i = 0; i < size; i += PAGE)
		memory[i] = 0;
	return memory;
}

uint32_t *pair_numbers(size_t count, uint32_t limit)
{
	uint32_t *numbers = pair_memory(count * sizeof(*numbers));
	uint64_t random = 1;

	for (size_t i = 0; i < count; i++)
		numbers[i] = (uint32_t)(random_next(&random) % limit);
	return numbers;
}

char *pair_text(size_t size)
{
	char *text = pair_memory(size + 1);

	workload_text(text, size);
	return text;
}

/* Sattolo's shuffle leaves one cycle through all of the nodes. */
void **pair_ring(size_t count, size_t stride, bool shuffled)
{
	void **nodes = pair_memory(count * stride);
	size_t step = stride / sizeof(*nodes);
	uint64_t random = 1;

	for (size_t i = 0; i < count; i++)
		nodes[i * step] = &nodes[(shuffled ? i : (i + 1) % count) * step];
	for (size_t i = count - 1; shuffled && i > 0; i--) {
		size_t other = random_next(&random) % i;
		void *next = nodes[i * step];

		nodes[i * step] = nodes[other * step];
		nodes[other * step] = next;
	}
	return nodes;
}

uint64_t pair_chase(void **ring, size_t steps)
{
	void **node = ring;

	for (size_t i = 0; i < steps; i++)
		node = *node;
	return (uint64_t)(node - ring);
}

static uint64_t nanoseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

int main(int argc, char **argv)
{
	(void)argv;
	pair_prepare();

	uint64_t start = nanoseconds();

	bareprof_resume();

	uint64_t checksum = argc > 1 ? 0 : workload_round();

	bareprof_pause();
	printf("checksum %" PRIu64 "\nnanoseconds %" PRIu64 "\n", checksum, nanoseconds() - start);
	return 0;
}
