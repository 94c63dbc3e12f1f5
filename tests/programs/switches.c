/* Spends its time in the C library's functions that change stacks. */
#include <setjmp.h>
#include <stdbool.h>
#include <ucontext.h>

#define APART __attribute__((noinline))

static ucontext_t caller, coroutine;
static jmp_buf escape;
static volatile int turns;

APART static void produce(void)
{
	for (;;)
		swapcontext(&coroutine, &caller);
}

APART static void consume(void)
{
	static char stack[65536];

	getcontext(&coroutine);
	coroutine.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof(stack)};
	makecontext(&coroutine, produce, 0);
	for (turns = 0; turns < 4000; turns++)
		swapcontext(&caller, &coroutine);
}

APART static void leave(bool by_context)
{
	if (by_context)
		setcontext(&caller);
	longjmp(escape, 1);
}

APART static void jump(void)
{
	for (turns = 0; turns < 4000; turns++)
		if (!setjmp(escape))
			leave(false);
}

APART static void go_back(void)
{
	turns = 0;
	getcontext(&caller);
	if (++turns < 4000)
		leave(true);
	turns = 0;
}

int main(int argc, char **argv)
{
	if (argc > 1) {
		go_back();
	} else {
		consume();
		jump();
	}
	return 0;
}
