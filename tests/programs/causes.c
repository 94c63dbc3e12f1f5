/*
 * usage: causes NAME. Each case has one cause of slowness in a known amount, and an instruction of
 * its own that is to blame. Only the case itself is counted.
 */
#include <bareprof.h>
#include <pthread.h>
#include <stdint.h>
#include <string.h>

#define LINES  (1 << 14) /* 1 MiB, which fits in L3 only */
#define ROUNDS 50000

static struct line {
	_Alignas(64) struct line *next;
	uint64_t counts[2];
} lines[LINES];

/* Each instruction to blame is a function of its own, and has one before and after it. */
__asm__(".macro function name\n.type \\name, @function\n\\name:\n.endm\n"
	".macro end name\n.size \\name, . - \\name\n.endm\n"
	"function chase\n nop\n end chase\n"
	"function the_load\n mov (%rdi), %rdi\n end the_load\n"
	"function after_load\n dec %rsi\n jnz chase\n ret\n end after_load\n"
	"function choose\n test $1, %dil\n end choose\n"
	"function the_branch\n jz 1f\n end the_branch\n"
	"function after_branch\n nop\n 1: ret\n end after_branch\n"
	"function dispatch\n nop\n end dispatch\n"
	"function the_call\n call *%rdi\n end the_call\n"
	"function after_call\n ret\n end after_call\n"
	"function divide\n xor %edx, %edx\n end divide\n"
	"function the_division\n div %rdi\n end the_division\n"
	"function after_division\n dec %rsi\n jnz divide\n ret\n end after_division\n");

void chase(struct line *first, uint64_t steps), choose(uint64_t bit), after_branch(void);
void dispatch(void (*target)(void)), divide(uint64_t by, uint64_t times);

static uint64_t random_number(void)
{
	static uint64_t state = 1;

	state = state * 6364136223846793005 + 1442695040888963407;
	return state >> 33;
}

static void link_lines(int shuffled)
{
	for (size_t i = 0; i < LINES; i++)
		lines[i].next = &lines[shuffled ? i : (i + 1) % LINES];
	for (size_t i = LINES - 1; shuffled && i > 0; i--) {
		struct line *other = &lines[random_number() % i], *next = other->next;

		other->next = lines[i].next;
		lines[i].next = next;
	}
}

/* The locked addition keeps one step's miss from overlapping the next one's. */
static void visit_lines(int prefetches)
{
	for (uint64_t i = 0; i < ROUNDS / 10; i++) {
		if (prefetches)
			__builtin_prefetch(&lines[(i + 4) * 10125 % LINES]);
		__atomic_fetch_add(lines[i * 10125 % LINES].counts, 1, __ATOMIC_RELAXED);
	}
}

static void *count(void *counter)
{
	for (int i = 0; i < ROUNDS; i++)
		__atomic_fetch_add((uint64_t *)counter, 1, __ATOMIC_RELAXED);
	return NULL;
}

static void count_twice(uint64_t *mine, uint64_t *theirs)
{
	pthread_t thread;

	pthread_create(&thread, NULL, count, theirs);
	count(mine);
	pthread_join(thread, NULL);
}

int main(int argc, char **argv)
{
	const char *name = argv[argc - 1];

	link_lines(!strcmp(name, "random"));
	bareprof_resume();
	if (!strcmp(name, "random") || !strcmp(name, "stream"))
		chase(lines, ROUNDS);
	if (!strcmp(name, "visit") || !strcmp(name, "prefetch"))
		visit_lines(!strcmp(name, "prefetch"));
	if (!strcmp(name, "divide"))
		divide(3, ROUNDS);
	if (!strcmp(name, "branch"))
		for (int i = 0; i < ROUNDS; i++)
			choose(random_number());
	if (!strcmp(name, "call"))
		for (int i = 0; i < ROUNDS; i++)
			dispatch((void (*)(void))((uintptr_t)after_branch + random_number() % 2));
	if (!strcmp(name, "shared") || !strcmp(name, "apart"))
		count_twice(&lines[0].counts[0], &lines[!strcmp(name, "apart")].counts[1]);
	bareprof_pause();
	return 0;
}
