/* The host's side of common/host_call.h: the window, the doorbell, and standard input. */
#include "tools/bareprof/run/server.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "tools/bareprof/pack/served.h"
#include "tools/lib/array.h"
#include "tools/lib/system.h"

/* A limit on the size of files holds for those in memory too. The size must be a power of two. */
static uint64_t window_size(void)
{
	struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
	uint64_t size = HOST_WINDOW_SIZE;

	getrlimit(RLIMIT_FSIZE, &limit);
	while (size > limit.rlim_cur && size > MIB)
		size /= 2;
	return size;
}

static void open_window(struct server *server)
{
	static struct writer window;

	window = (struct writer){memory_file(), sizeof(*server->call), window_size()};
	server->window = &window;
	server->call = mmap(NULL, sizeof(*server->call), PROT_READ | PROT_WRITE, MAP_SHARED,
			    window.file, 0);
	if (server->call == MAP_FAILED || ftruncate(window.file, (off_t)window.limit) != 0)
		fatal("cannot share memory with QEMU: %s", strerror(errno));
}

/* In packet mode each write takes a page of the pipe, so a pipe of one page holds one byte. */
static void open_doorbell(struct server *server)
{
	if (pipe2(server->doorbell, O_CLOEXEC) != 0 ||
	    fcntl(server->doorbell[0], F_SETPIPE_SZ, PLAN_PAGE) != PLAN_PAGE)
		fatal("cannot make a pipe of one page: %s", strerror(errno));
}

/* QEMU replaces the pipe's flags when it opens it, so packet mode must be set afterwards. */
void server_arm(const struct server *server)
{
	if (server->call && fcntl(server->doorbell[1], F_SETFL, O_DIRECT) != 0)
		fatal("cannot put a pipe in packet mode: %s", strerror(errno));
}

static void add_option(struct qemu_command *command, const char *option, char *value)
{
	arrlast(command->words) = format_text("%s", option);
	arrput(command->words, value);
	arrput(command->words, NULL);
}

static void add_devices(const struct server *server, struct qemu_command *command)
{
	int window = dup(server->window->file), doorbell = dup(server->doorbell[1]);

	arrput(command->files, window);
	arrput(command->files, doorbell);
	add_option(command, "-object",
		   format_text("memory-backend-file,id=window,share=on,dump=off,"
			       "mem-path=/dev/fd/%d,size=%" PRIu64,
			       window, server->window->limit));
	add_option(command, "-device", format_text("ivshmem-plain,memdev=window"));
	add_option(command, "-add-fd", format_text("fd=%d,set=2", doorbell));
	add_option(command, "-chardev",
		   format_text("file,id=doorbell,path=/dev/fdset/2,append=on"));
	add_option(command, "-device",
		   format_text("isa-debugcon,chardev=doorbell,iobase=%d", HOST_DOORBELL));
}

struct server server_open(const struct invocation *run, struct input *input,
			  struct qemu_command *command)
{
	struct server server = {.doorbell = {-1, -1},
				.input = input,
				.repeats_input = run->plan.command == PLAN_STAT};

	if (!(run->plan.flags & PLAN_SERVED))
		return server;
	open_window(&server);
	/* A capture must be whole, and a stream that is held back would never drain the window. */
	server.call->takes_output =
		!run->capture && (run->plan.flags & (PLAN_UNPACED | PLAN_HOLD)) == PLAN_UNPACED;
	open_doorbell(&server);
	add_devices(&server, command);
	served_start(server.window, input, run->packed_only);
	if (!(run->plan.flags & PLAN_EMULATED))
		served_prepare_packed();
	return server;
}

struct pollfd server_wait(const struct server *server)
{
	return (struct pollfd){.fd = server->awaits_input ? STDIN_FILENO : server->doorbell[0],
			       .events = POLLIN};
}

int server_patience_ms(const struct server *server, int most)
{
	double left = server->awaits_input ? server->input_deadline - seconds_now() : INFINITY;

	return (int)ceil(fmax(fmin(left * 1000, most), 0));
}

bool server_awaits_user(const struct server *server)
{
	return server->call && server->call->kind >= HOST_READ &&
	       (server->awaits_input || server->call->result == HOST_ABSENT) &&
	       isatty(STDIN_FILENO);
}

/* A read is filled whole unless the input ends, so that the writer's timing changes no count. */
static bool repeat_input(struct host_call *call, struct input *input)
{
	uint64_t position = call->position, size = min_u64(call->size, sizeof(call->input));

	if (call->kind == HOST_POLL) {
		call->size = 1;
		return position < input->size || input->kind != PLAN_INPUT_STREAM ||
		       input_is_ready(0);
	}
	while (input->kind == PLAN_INPUT_STREAM && input->size < position + size) {
		if (!input_is_ready(0))
			return false;
		input_keep(input, position + size - input->size);
	}
	ssize_t count = pread(input->file, call->input, size, (off_t)position);

	if (count < 0)
		fatal("cannot read standard input back from memory: %s", strerror(errno));
	call->size = (uint64_t)count;
	return true;
}

/* Only a read can tell the end of the input, so a poll that does not wait reports a byte. */
static bool pass_input(struct host_call *call, struct input *input)
{
	int ready = 0;

	if (!input_is_ready(0))
		return false;
	if (call->kind == HOST_READ)
		call->size =
			input_read(input, call->input, min_u64(call->size, sizeof(call->input)));
	else
		call->size = ioctl(STDIN_FILENO, FIONREAD, &ready) == 0 && ready > 0
				     ? (uint64_t)ready
				     : 1;
	return true;
}

static double input_deadline(const struct server *server)
{
	if (server->repeats_input || server->call->wait == HOST_WAIT_FOREVER)
		return INFINITY;
	return server->call->wait == HOST_WAIT_BRIEFLY
		       ? seconds_now() + (double)HOST_BRIEF_NS / (double)NS_PER_SECOND
		       : 0;
}

const void *server_take_output(struct server *server, size_t size)
{
	if (!server->call || size > HOST_OUTPUT_SIZE - server->output_taken)
		return NULL;
	server->output_taken += size;
	return server->call->output + server->output_taken - size;
}

/* The messages that tell of the output are in the stream already, but may be unread. */
static bool has_drained(struct server *server)
{
	if (server->output_taken < server->call->size)
		return false;
	server->output_taken = 0;
	server->call->result = HOST_DONE;
	return true;
}

/* Returns false if the call must go on waiting. */
static bool answer(struct server *server, bool is_stopping)
{
	struct host_call *call = server->call;

	if (call->kind == HOST_DRAIN)
		return has_drained(server);
	if (call->kind < HOST_READ) {
		call->result = served_answer(call);
		return true;
	}
	if (!server->awaits_input)
		server->input_deadline = input_deadline(server);
	bool has_input = (server->repeats_input ? repeat_input : pass_input)(call, server->input);

	call->result = has_input ? HOST_DONE : HOST_ABSENT;
	server->awaits_input = !has_input && !is_stopping && seconds_now() < server->input_deadline;
	return !server->awaits_input;
}

/*
 * Each call puts two bytes through the doorbell. The first is taken out once the answer is ready,
 * which lets the guest write the second and go on. `is_answered` says that the next byte is such a
 * second one, which is only thrown away.
 */
void server_serve(struct server *server, bool is_ready, bool is_stopping)
{
	char byte;

	if (!is_ready && !server->awaits_input)
		return;
	if (!server->is_answered && !answer(server, is_stopping))
		return;
	if (read(server->doorbell[0], &byte, sizeof(byte)) != sizeof(byte))
		fatal("cannot read the guest's call: %s", strerror(errno));
	server->is_answered = !server->is_answered;
}

void server_close(struct server *server)
{
	if (!server->call)
		return;
	munmap(server->call, sizeof(*server->call));
	close(server->window->file);
	close(server->doorbell[0]);
	close(server->doorbell[1]);
}
