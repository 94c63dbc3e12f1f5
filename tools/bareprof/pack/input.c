/* Reads standard input, and keeps it in memory for runs that come later. */
#include "tools/bareprof/pack/input.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/bareprof/pack/pack.h"
#include "tools/lib/host.h"
#include "tools/lib/interrupt.h"
#include "tools/lib/system.h"

#define SIGNAL_CHECK_MS 30
#define CHUNK           (64 * KIB)

bool input_is_ready(int milliseconds)
{
	return poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, milliseconds) > 0;
}

size_t input_read(struct input *input, void *bytes, size_t size)
{
	ssize_t count = read(STDIN_FILENO, bytes, size);

	if (count < 0)
		say("cannot read standard input: %s", strerror(errno));
	if (count > 0)
		return (size_t)count;
	input->kind = PLAN_INPUT_PIPE;
	return 0;
}

void input_keep(struct input *input, size_t size)
{
	static char chunk[CHUNK];

	size = input_read(input, chunk, min_u64(size, sizeof(chunk)));
	write_or_fail(input->file, chunk, size, "standard input to memory");
	input->size += size;
}

/* An image gets what its rehearsal has read, so there is one file for all that is kept. */
static struct input stream(void)
{
	static int kept;

	kept = kept ?: memory_file();
	return (struct input){PLAN_INPUT_STREAM, kept, .size = (uint64_t)lseek(kept, 0, SEEK_END)};
}

struct input input_gather(bool terminal)
{
	struct stat status, null;

	if (fstat(STDIN_FILENO, &status) != 0 || S_ISDIR(status.st_mode) ||
	    (fcntl(STDIN_FILENO, F_GETFL) & O_ACCMODE) == O_WRONLY ||
	    (S_ISCHR(status.st_mode) && !stat("/dev/null", &null) &&
	     status.st_rdev == null.st_rdev) ||
	    (isatty(STDIN_FILENO) && !terminal))
		return (struct input){.kind = PLAN_INPUT_NULL};

	/* Files of /proc and /sys give no true size, so they are read like pipes. */
	if (S_ISREG(status.st_mode) && (status.st_blocks || status.st_size > PLAN_PAGE)) {
		off_t offset = lseek(STDIN_FILENO, 0, SEEK_CUR);
		uint64_t size = offset < status.st_size ? (uint64_t)(status.st_size - offset) : 0;

		return (struct input){PLAN_INPUT_FILE, STDIN_FILENO, offset, .size = size};
	}
	return stream();
}

void input_gather_rest(struct input *input)
{
	while (input->kind == PLAN_INPUT_STREAM) {
		if (interrupt_signal())
			exit(STATUS_SIGNALLED + interrupt_signal());
		if (input->size > PACK_LIMIT)
			fatal("standard input is longer than the limit of %" PRIu64 " MiB",
			      PACK_LIMIT / MIB);
		if (input_is_ready(SIGNAL_CHECK_MS))
			input_keep(input, CHUNK);
	}
}
