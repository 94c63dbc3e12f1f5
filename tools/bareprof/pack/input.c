/* Reads standard input into memory, so that it can go into the plan. */
#include "tools/bareprof/pack/input.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/bareprof/pack/pack.h"
#include "tools/lib/host.h"
#include "tools/lib/interrupt.h"
#include "tools/lib/system.h"

/*
 * CI jobs and ssh leave a pipe open and never write to it, so the first wait is short. Later waits
 * are longer, because input that is not packed goes over the far slower serial port.
 */
#define FIRST_WAIT_MS  30
#define LATER_WAIT_MS  500
#define GATHER_SECONDS 3
#define GATHER_LIMIT   (256 * MIB)
#define CHUNK          (64 * KIB)

static bool input_is_ready(int milliseconds)
{
	return poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, milliseconds) > 0;
}

static size_t input_read(struct input *input, void *bytes, size_t size, bool keep)
{
	ssize_t count = read(STDIN_FILENO, bytes, size);

	if (count < 0)
		say("cannot read standard input: %s", strerror(errno));
	if (count <= 0) {
		input->kind = PLAN_INPUT_PIPE;
		return 0;
	}
	if (keep) {
		pack_reserve((uint64_t)count, "standard input");
		write_or_fail(input->file, bytes, (size_t)count, "standard input to memory");
		input->size += (uint64_t)count;
	}
	return (size_t)count;
}

static void gather_chunk(struct input *input)
{
	static char chunk[CHUNK];

	input_read(input, chunk, sizeof(chunk), true);
}

void input_gather_more(struct input *input, double seconds)
{
	double deadline = seconds_now() + fmax(seconds, GATHER_SECONDS);
	uint64_t limit = input->size + GATHER_LIMIT;

	while (input->kind == PLAN_INPUT_STREAM && input->size < limit &&
	       seconds_now() < deadline && !interrupt_signal() && input_is_ready(LATER_WAIT_MS))
		gather_chunk(input);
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

		pack_reserve(size, "standard input");
		return (struct input){PLAN_INPUT_FILE, STDIN_FILENO, offset, .size = size};
	}

	struct input input = {.kind = PLAN_INPUT_STREAM, .file = memory_file()};

	if (!isatty(STDIN_FILENO) && input_is_ready(FIRST_WAIT_MS))
		input_gather_more(&input, 0);
	return input;
}

bool input_gather_rest(struct input *input, double deadline)
{
	while (input->kind == PLAN_INPUT_STREAM) {
		if (interrupt_signal() || seconds_now() > deadline)
			return false;
		if (input_is_ready(FIRST_WAIT_MS))
			gather_chunk(input);
	}
	return true;
}

bool input_is_pending(const struct input *input)
{
	return input->given < input->size || input->kind != PLAN_INPUT_STREAM;
}

size_t input_serve(struct input *input, void *bytes, size_t size, bool keep)
{
	if (!input_is_pending(input)) {
		size = input_read(input, bytes, size, keep);
		input->given = input->size;
		return size;
	}
	ssize_t count = pread(input->file, bytes, size, (off_t)input->given);
	if (count < 0)
		fatal("cannot read standard input back from memory: %s", strerror(errno));
	input->given += (uint64_t)count;
	return (size_t)count;
}
