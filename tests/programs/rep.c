/*
 * Checks `rep movs` and `rep stos` against plain loops, for each size of element, in both
 * directions, across lines and fresh pages, and with a source that overlaps its destination.
 */
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#define SIZE   (3 * 4096)
#define CASES  400
#define FILLER 0x8877665544332211

struct string {
	char *to, *from;
	size_t count;
};

#define REP(instruction, string, down)                                                     \
	__asm__ volatile("test %3, %3; jz 1f; std; 1: rep " instruction "; cld"            \
			 : "+D"((string)->to), "+S"((string)->from), "+c"((string)->count) \
			 : "r"(down), "a"(FILLER)                                          \
			 : "memory", "cc")

static void run(struct string *string, unsigned kind, int down)
{
	switch (kind) {
	case 0:
		REP("stosb", string, down);
		break;
	case 1:
		REP("movsb", string, down);
		break;
	case 2:
		REP("stosw", string, down);
		break;
	case 3:
		REP("movsw", string, down);
		break;
	case 4:
		REP("stosl", string, down);
		break;
	case 5:
		REP("movsl", string, down);
		break;
	case 6:
		REP("stosq", string, down);
		break;
	default:
		REP("movsq", string, down);
	}
}

static void imitate(struct string *string, unsigned kind, int down)
{
	size_t size = (size_t)1 << kind / 2;
	long step = down ? -(long)size : (long)size;

	for (; string->count; string->count--, string->to += step) {
		uint64_t element = FILLER;

		if (kind % 2) {
			memcpy(&element, string->from, size);
			string->from += step;
		}
		memcpy(string->to, &element, size);
	}
}

static size_t random_below(size_t limit)
{
	static uint64_t state = 1;

	state = state * 6364136223846793005 + 1442695040888963407;
	return (state >> 33) % limit;
}

/* Only the middle page holds data, so the others are first touched by the instruction. */
static char *fresh_memory(void)
{
	char *memory = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	for (size_t i = 4096; i < 8192; i++)
		memory[i] = (char)(i * 7 + i / 256);
	return memory;
}

int main(void)
{
	unsigned right = 0;

	for (unsigned i = 0; i < CASES; i++) {
		char *got = fresh_memory(), *wanted = fresh_memory();
		size_t to = 4096 + random_below(4096), count = random_below(400);
		size_t from = i % 3 ? to - 70 + random_below(140) : 4096 + random_below(4096);
		struct string real = {got + to, got + from, count};
		struct string plain = {wanted + to, wanted + from, count};

		run(&real, i % 8, i % 5 == 0);
		imitate(&plain, i % 8, i % 5 == 0);
		right += !real.count && real.to - got == plain.to - wanted &&
			 real.from - got == plain.from - wanted && !memcmp(got, wanted, SIZE);
	}
	printf("%u of %u right\n", right, CASES);
	return 0;
}
