/* The loop that follows QEMU: it reads the stream, answers its calls, and stops the run. */
#include "tools/bareprof/run/connection.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "tools/bareprof/pack/pack.h"
#include "tools/bareprof/run/plan_writer.h"
#include "tools/bareprof/run/progress.h"
#include "tools/bareprof/run/qemu.h"
#include "tools/bareprof/run/server.h"
#include "tools/lib/host.h"
#include "tools/lib/interrupt.h"
#include "tools/lib/system.h"

#define POLL_MS         50
#define TICK_SECONDS    0.25
#define SILENCE_SECONDS 10 /* how long the kernel gets to answer a request to stop */
#define EXIT_SECONDS    60 /* for QEMU's plugins to write their results */

/* QEMU writes one byte at a time. Sleeping between reads spares it a wake-up for each byte. */
#define GATHER_MS 1

struct boot {
	struct qemu qemu;
	int plan_file;
	struct server server;
	bool stuck;
	double started, ticked;
	double heard; /* when a byte last came, or the first request to stop was made */
};

static void on_record(void *context, const struct pmclog_header *record)
{
	const struct run_hooks *hooks = &((struct connection *)context)->run->hooks;

	hooks->record(hooks->context, record);
}

static void on_note(void *context, enum note_kind kind, const void *payload, size_t size)
{
	struct connection *connection = context;
	const struct run_hooks *hooks = &connection->run->hooks;
	const struct note_missed *missed = payload;

	if (kind == NOTE_MISSED && missed->what == MISSED_PATH)
		pack_claim_missed(missed->name);
	if (kind == NOTE_BACKTRACE)
		progress_clear();
	outcome_note(&connection->outcome, kind, payload, size);
	if (hooks->note)
		hooks->note(hooks->context, kind, payload, size);
}

static void on_message(void *context, enum wire_channel channel, const void *data, size_t size)
{
	struct connection *connection = context;
	const struct run_hooks *hooks = &connection->run->hooks;

	if (connection->is_mute)
		return;
	progress_make_way(NULL, channel, data, size);
	if (hooks->message)
		hooks->message(hooks->context, channel, data, size);
}

static const void *take_output(void *context, size_t size)
{
	const struct connection *connection = context;

	return connection->server ? server_take_output(connection->server, size) : NULL;
}

void connection_open(struct connection *connection)
{
	const struct invocation *run = connection->run;

	connection->receiver = receiver_open(&(struct receiver_options){
		.profile = run->output,
		.saves_files = run->plan.command == PLAN_STAT,
		.mute = connection->is_mute,
		.context = connection,
		.on_record = run->hooks.record ? on_record : NULL,
		.on_note = on_note,
		.on_message = on_message,
		.take_output = take_output,
	});
}

void connection_feed(struct connection *connection, const void *bytes, size_t size)
{
	if (connection->copy)
		fwrite(bytes, 1, size, connection->copy);
	receiver_feed(connection->receiver, bytes, size);
}

static enum stop cause_to_stop(const struct connection *connection)
{
	const struct receiver_status *status = receiver_status(connection->receiver);

	if (interrupt_signal())
		return STOP_SIGNAL;
	if (status->output_closed || status->failed ||
	    (connection->copy && ferror(connection->copy)))
		return STOP_OUTPUT;
	return seconds_now() > connection->deadline ? STOP_TIMEOUT : STOP_NONE;
}

static void request_stop(const struct boot *boot)
{
	qemu_send(&boot->qemu, STOP_REQUEST, strlen(STOP_REQUEST));
}

static void tick(const struct connection *connection, struct boot *boot)
{
	const struct invocation *run = connection->run;
	const struct receiver_status *status = receiver_status(connection->receiver);
	char samples[40] = "";

	boot->ticked = seconds_now();
	if (connection->stop) /* repeated, because a UART drops its input while it is set up */
		request_stop(boot);
	if (status->samples)
		snprintf(samples, sizeof(samples), ", %" PRIu64 " samples", status->samples);
	if (run->hooks.tick)
		run->hooks.tick(run->hooks.context);
	else if (!server_awaits_user(&boot->server))
		progress_show("bareprof: %s on %s, %.0f s%s",
			      connection->stop ? "stopping" : "running", run->machine.name,
			      boot->ticked - boot->started, samples);
}

/* Waits briefly for the guest, or for input that it wants. False at the end of the stream. */
static bool exchange(struct connection *connection, struct boot *boot)
{
	static uint8_t bytes[64 * KIB];
	struct pollfd waits[] = {
		{.fd = boot->qemu.from, .events = POLLIN},
		server_wait(&boot->server),
		{.fd = boot->qemu.messages, .events = POLLIN},
		{.fd = boot->qemu.monitor.socket, .events = POLLIN},
	};

	if (poll(waits, COUNT_OF(waits), server_patience_ms(&boot->server, POLL_MS)) < 0)
		return true;
	if (waits[2].revents) {
		progress_clear();
		boot->stuck |= !qemu_relay(&boot->qemu);
	}
	if (waits[3].revents) {
		server_arm(&boot->server);
		qemu_serve_monitor(&boot->qemu);
	}
	server_serve(&boot->server, waits[1].revents, connection->stop);
	if (!waits[0].revents)
		return true;

	/* QEMU has copied the plan by the time that it writes, so our copy can be freed. */
	if (!boot->qemu.has_written && ftruncate(boot->plan_file, 0) != 0)
		say("cannot free the run plan: %s", strerror(errno));
	size_t size = qemu_read(&boot->qemu, bytes, sizeof(bytes));
	connection_feed(connection, bytes, size);
	boot->heard = seconds_now();
	if (!size || receiver_status(connection->receiver)->finished)
		return false;
	waits[1] = server_wait(&boot->server);
	if (size < sizeof(bytes))
		poll(&waits[1], 1, GATHER_MS);
	return true;
}

/* Follows the boot to its end. Returns false if the host gave up before the stream ended. */
static bool follow(struct connection *connection, struct boot *boot)
{
	while (exchange(connection, boot)) {
		if (!connection->stop && (connection->stop = cause_to_stop(connection))) {
			boot->heard = seconds_now();
			request_stop(boot);
		}
		if (boot->stuck || interrupt_is_urgent())
			return false;
		if (connection->stop && seconds_now() - boot->heard > SILENCE_SECONDS) {
			progress_clear();
			say("the kernel did not answer the request to stop");
			return false;
		}
		if (seconds_now() - boot->ticked > TICK_SECONDS)
			tick(connection, boot);
	}
	return true;
}

void connection_boot(struct connection *connection)
{
	struct boot boot = {.plan_file = memory_file()};
	uint64_t size = plan_write(boot.plan_file, connection->run, connection->input);
	struct qemu_command command = machine_command(connection->run, boot.plan_file, size);

	boot.server = server_open(connection->run, connection->input, &command);
	connection->server = &boot.server;
	boot.qemu = qemu_start(&command);
	machine_command_free(&command);
	boot.started = boot.ticked = seconds_now();
	bool ended = follow(connection, &boot);
	progress_clear();
	qemu_finish(&boot.qemu, ended ? EXIT_SECONDS : 0);
	close(boot.plan_file);
	connection->server = NULL;
	server_close(&boot.server);
	if (boot.stuck)
		say("KVM cannot run the kernel on this host; use --machine vpmu or tcg");
	if (ended && !receiver_status(connection->receiver)->finished)
		qemu_explain_end(&boot.qemu);
	qemu_free(&boot.qemu);
}
