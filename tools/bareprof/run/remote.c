/* Sends the plan and the kernel to a target, waits for the run, and decodes its stream. */
#include "tools/bareprof/run/remote.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tools/bareprof/run/plan_writer.h"
#include "tools/bareprof/run/progress.h"
#include "tools/bareprof/target/client.h"
#include "tools/bareprof/target/line.h"
#include "tools/lib/array.h"
#include "tools/lib/interrupt.h"
#include "tools/lib/system.h"

#define TICK_SECONDS 0.25

static struct client client;
static const char *machine;
static double run_start; /* 0 until the run has been started */

static void show_progress(void)
{
	static double shown;
	uint64_t size = client.sizes.plan + client.sizes.kernel;

	if (seconds_now() - shown < TICK_SECONDS)
		return;
	shown = seconds_now();
	if (run_start > 0)
		progress_show("bareprof: running on %s, %.0f s", machine, shown - run_start);
	else if (client.run_number)
		progress_show("bareprof: sending to %s, %" PRIu64 "%%", machine,
			      100 * client.offered / size);
}

static void map_payload(const struct connection *connection)
{
	char *path = part_path("kernel.elf32");
	int file = memory_file(), kernel = open_or_fail(path, O_RDONLY);

	client.sizes.plan = plan_write(file, connection->run, connection->input);
	lseek(file, 0, SEEK_END);
	client.sizes.kernel = copy_bytes(file, kernel, 0, MAX_KERNEL_FILE, path);
	client.payload =
		mmap(NULL, client.sizes.plan + client.sizes.kernel, PROT_READ, MAP_SHARED, file, 0);
	if (client.payload == MAP_FAILED)
		fatal("cannot map the run plan: %s", strerror(errno));
	close(kernel);
	close(file);
	free(path);
}

/* If MESSAGE_STARTED is lost on its way, the target's TCP sends it again only after the run. */
static bool send_run(struct line *line, double timeout)
{
	const char *problem = client_send_run(&client);

	line->patience += timeout;
	problem = problem ?: client_start_run(&client);
	progress_clear();
	if (problem && !interrupt_signal())
		fatal("%s did not take the run: %s%s", machine, problem,
		      client.run_number || client.tunnel.from_target.sequence
			      ? ""
			      : "; the key here may not be the one on its stick");
	if (!problem)
		say("run %" PRIu64 " on %s: sent %" PRIu64 " of %" PRIu64 " KiB", client.run_number,
		    machine, client.sent / KIB, client.offered / KIB);
	return !problem;
}

static void receive_stream(FILE *stream, double timeout)
{
	run_start = seconds_now();
	const char *problem = client_receive_stream(&client, stream);

	progress_clear();
	if (problem && interrupt_signal())
		say("%s cannot be reached during a run; it is free again within the time-out of %g "
		    "s",
		    machine, timeout);
	else if (problem)
		say("the run on %s failed: %s", machine, problem);
	else if (client.lost)
		say("the last %" PRIu64 " bytes of the results did not fit in the target's memory",
		    client.lost);
}

/* This comes after the line is closed, so that a slow reader of the output holds nobody up. */
static void decode(struct connection *connection, FILE *stream)
{
	static uint8_t bytes[64 * KIB];

	rewind(stream);
	for (size_t size; (size = fread(bytes, 1, sizeof(bytes), stream));)
		connection_feed(connection, bytes, size);
}

void remote_run(struct connection *connection)
{
	const struct invocation *run = connection->run;
	struct line line = {.tick = show_progress};
	FILE *stream = fdopen(memory_file(), "w+");

	if (!stream)
		fatal("out of memory");
	machine = run->machine.name;
	map_payload(connection);
	client_prepare(&client);
	if (line_open(&line, &client.tunnel, machine, run->plan.uart.baud) &&
	    send_run(&line, run->timeout))
		receive_stream(stream, run->timeout);
	line_close(&line);
	munmap((void *)client.payload, client.sizes.plan + client.sizes.kernel);
	arrfree(client.pieces);
	decode(connection, stream);
	fclose(stream);
	if (interrupt_signal())
		connection->stop = STOP_SIGNAL;
}
