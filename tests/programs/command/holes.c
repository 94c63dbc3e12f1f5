/* Makes files with holes and with several names, and writes into the sparse file ./packed. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static void check(int succeeded)
{
	if (!succeeded)
		abort();
}

static void write_at(const char *path, off_t offset)
{
	int file = open(path, O_WRONLY | O_CREAT, 0644);

	check(pwrite(file, "data", 4, offset) == 4 && close(file) == 0);
}

int main(void)
{
	write_at("small", 4094);
	write_at("small", (2 << 20) - 1);
	write_at("small", (5 << 20) + 7);
	check(truncate("small", (9 << 20) + 1) == 0);
	write_at("huge", 64L << 30);
	check(truncate("huge", 100L << 30) == 0);
	write_at("packed", 3 << 20);
	write_at("packed", 12 << 20);
	check(mkdir("folder", 0755) == 0);
	check(link("small", "folder/second") == 0 && link("small", "third") == 0);
}
