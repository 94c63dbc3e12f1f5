/* Mappings, protection and copy-on-write. */
#include "show.h"

static void protection(void)
{
	char *pages = map(4 * PAGE, MAP_PRIVATE);

	memset(pages, 7, 4 * PAGE);
	SHOW(mprotect(pages + PAGE, PAGE, PROT_NONE) | mprotect(pages + 2 * PAGE, PAGE, PROT_READ));
	SHOW_CHILD(peek(pages + PAGE));
	SHOW_CHILD(poke(pages + 2 * PAGE, 1));
	SHOW_CHILD(((void (*)(void))pages)());
	SHOW(read(open("/dev/zero", O_RDONLY), pages + 2 * PAGE, 1));
	SHOW(access(pages + PAGE, F_OK));
	SHOW(mprotect(pages, 4 * PAGE, PROT_READ | PROT_WRITE | PROT_EXEC));
	SHOW(peek(pages + PAGE));
	memcpy(pages, (uint8_t[]){0xb8, 42, 0, 0, 0, 0xc3}, 6); /* mov eax, 42; ret */
	SHOW(((int (*)(void))pages)());
	SHOW(munmap(pages + PAGE, 1));
	SHOW(mprotect(pages + PAGE, PAGE, PROT_READ));
	SHOW(mmap(pages, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1,
		  0));
	SHOW(madvise(pages + 2 * PAGE, PAGE, MADV_DONTNEED));
	SHOW(peek(pages + 2 * PAGE) * 10 + peek(pages + 3 * PAGE));
}

static void forks(void)
{
	char *own = map(2 * PAGE, MAP_PRIVATE), *shared = map(2 * PAGE, MAP_SHARED);

	poke(own, 1);
	poke(shared, 1);
	SHOW_CHILD(poke(own, 2); poke(own + PAGE, 2); poke(shared, 2); poke(shared + PAGE, 3));
	SHOW(peek(own) * 10 + peek(own + PAGE));
	SHOW(peek(shared) * 10 + peek(shared + PAGE));
	SHOW_CHILD(mprotect(own, PAGE, PROT_READ); mprotect(own, PAGE, PROT_READ | PROT_WRITE);
		   poke(own, 5));
	SHOW(peek(own));
	SHOW(madvise(own, PAGE, MADV_WIPEONFORK));
	SHOW_CHILD(_exit(peek(own) + 8));
}

static void files(void)
{
	int file = memfd_create("test", 0);
	char byte = 0;

	SHOW(write(file, "abc", 3));
	char *own = mmap(NULL, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE, file, 0);
	char *shared = mmap(NULL, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);

	poke(own, 'x');
	poke(shared + 1, 'y');
	SHOW(pread(file, &byte, 1, 1) + byte);
	SHOW(peek(shared) * 1000 + peek(own + 1));
	SHOW_CHILD(peek(own + PAGE));
	SHOW(mmap(NULL, PAGE, PROT_WRITE, MAP_SHARED, open("memory", O_RDONLY), 0));
	SHOW(mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, file, 1));
}

static long marks(const char *pages, long size)
{
	long sum = 0;

	for (long i = 0; i < size; i += PAGE)
		sum = (sum * 3 + peek(pages + i)) % 1000003;
	return sum;
}

static void huge_and_moved(void)
{
	char *pages = map(9 * MEGA, MAP_PRIVATE);

	madvise(pages, 9 * MEGA, MADV_HUGEPAGE);
	for (long i = 0; i < 9 * MEGA; i += PAGE)
		poke(pages + i, (char)(i / PAGE % 100));
	SHOW(munmap(pages + 7 * MEGA + PAGE, PAGE));
	SHOW(mremap(pages, 7 * MEGA, 8 * MEGA, 0));
	pages = mremap(pages, 7 * MEGA, 21 * MEGA, MREMAP_MAYMOVE);
	SHOW(marks(pages, 21 * MEGA));
	SHOW_CHILD(memset(pages, 1, 7 * MEGA));
	SHOW(marks(pages, 21 * MEGA));
}

/* The same seeded changes to a range of pages leave the same bytes. */
static void shuffled(void)
{
	const long pages = 1200;
	char *base = map(pages * PAGE, MAP_PRIVATE);
	unsigned long state = 1;

	for (int i = 0; i < 3000; i++) {
		state = state * 6364136223846793005UL + 1442695040888963407UL;
		size_t size = ((state >> 20) % 40 + 1) * PAGE;
		char *at = base + (state >> 30) % (pages - 40) * PAGE;
		char *to = base + (state >> 42) % (pages - 40) * PAGE;
		int fresh = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED;

		if (state >> 61 == 0)
			madvise(at, size, MADV_DONTNEED);
		else if (state >> 61 == 1)
			mprotect(at, size, PROT_NONE);
		else if (state >> 61 == 2 &&
			 mremap(at, PAGE, size, MREMAP_FIXED | MREMAP_MAYMOVE, to) == to)
			(void)!mmap(at, PAGE, PROT_READ, fresh, -1, 0);
		else if (!mprotect(at, size, PROT_READ | PROT_WRITE))
			poke(at + size - PAGE, (char)i);
	}
	SHOW(mprotect(base, pages * PAGE, PROT_READ));
	SHOW(marks(base, pages * PAGE));
}

int main(void)
{
	protection();
	forks();
	files();
	huge_and_moved();
	shuffled();
	return 0;
}
