#include "tools/bareprof/run/session.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "tools/bareprof/pack/pack.h"
#include "tools/bareprof/run/interrupt.h"
#include "tools/bareprof/run/plan_writer.h"
#include "tools/bareprof/run/progress.h"
#include "tools/bareprof/run/qemu.h"
#include "tools/lib/host.h"
#include "tools/lib/system.h"

#define POLL_MS         50
#define TICK_SECONDS    0.25
#define SILENCE_SECONDS 10 /* after a request to stop, before the kernel is given up */
#define EXIT_SECONDS    60 /* for QEMU's plugins to write their results */

/* QEMU writes each byte by itself. Letting them gather costs it far less than waking a reader. */
#define GATHER_US 1000

/* About what the serial port carries to the guest, and the least that a boot takes. */
#define INPUT_BYTES_PER_SECOND 50000
#define BOOT_SECONDS           0.2

struct boot {
	struct qemu qemu;
	int plan_file;
	bool stuck;
	double started, ticked;
	double heard; /* when a byte last came, or the first request to stop was made */
};

static void on_record(void *context, const struct pmclog_header *record)
{
	const struct run_hooks *hooks = &((struct session *)context)->run->hooks;

	hooks->record(hooks->context, record);
}

static void on_note(void *context, enum note_kind kind, const void *payload, size_t size)
{
	struct session *session = context;
	const struct run_hooks *hooks = &session->run->hooks;
	const struct note_missed *missed = payload;

	if (kind == NOTE_MISSED && missed->what == MISSED_PATH)
		pack_claim_missed(missed->name);
	if (kind == NOTE_BACKTRACE)
		progress_clear();
	outcome_note(&session->outcome, kind, payload, size);
	if (hooks->note && !session->tentative)
		hooks->note(hooks->context, kind, payload, size);
}

static void on_message(void *context, enum wire_channel channel, const void *data, size_t size)
{
	struct session *session = context;
	const struct run_hooks *hooks = &session->run->hooks;

	session->input_wanted |= channel == WIRE_INPUT_WANTED;
	session->has_printed |= channel == WIRE_STDOUT || channel == WIRE_STDERR;
	if (session->tentative)
		return;
	progress_make_way(channel, data, size);
	if (hooks->message)
		hooks->message(hooks->context, channel, data, size);
}

void session_open(struct session *session)
{
	const struct run *run = session->run;

	session->receiver = receiver_open(&(struct receiver_options){
		.profile = session->tentative ? NULL : run->output,
		.mute = session->tentative,
		.context = session,
		.on_record = run->hooks.record && !session->tentative ? on_record : NULL,
		.on_note = on_note,
		.on_message = on_message,
	});
}

static void session_feed(struct session *session, const void *bytes, size_t size)
{
	if (session->copy)
		fwrite(bytes, 1, size, session->copy);
	receiver_feed(session->receiver, bytes, size);
}

void session_hand_over(struct session *trial, struct session *heir)
{
	static char bytes[64 * KIB];

	if (fflush(trial->copy) != 0 || ferror(trial->copy))
		fatal("cannot keep the run's output in memory: %s", strerror(errno));
	rewind(trial->copy);
	for (size_t size; (size = fread(bytes, 1, sizeof(bytes), trial->copy));)
		session_feed(heir, bytes, size);
	heir->input_wanted = trial->input_wanted;
	heir->stop = trial->stop;
	trial->is_handed_over = true;
}

/* Packs what a pipe has to give now. True if booting again with it is quicker than sending it. */
static bool gather_for_new_boot(const struct session *session, const struct boot *boot)
{
	struct input *input = session->input;
	double elapsed = seconds_now() - boot->started;

	if (isatty(STDIN_FILENO) || input_is_pending(input))
		return false;
	input_gather_more(input, fmin(elapsed, session->deadline - seconds_now()));
	return (double)(input->size - input->given) >
	       INPUT_BYTES_PER_SECOND * (elapsed + BOOT_SECONDS);
}

static void send_input(struct session *session, const struct qemu *qemu)
{
	static struct __attribute__((packed)) {
		char request[sizeof(WIRE_REQUEST) - 1], letter;
		uint16_t length;
		char bytes[WIRE_MAX_INPUT];
	} message = {.letter = WIRE_REQUEST_INPUT};

	memcpy(message.request, WIRE_REQUEST, sizeof(message.request));
	message.length = (uint16_t)input_serve(session->input, message.bytes, sizeof(message.bytes),
					       session->tentative);
	qemu_send(qemu, &message, offsetof(typeof(message), bytes) + message.length);
	session->input_wanted = false;
}

static void serve_input(struct session *session, const struct boot *boot)
{
	if (session->tentative && gather_for_new_boot(session, boot))
		session->stop = STOP_INPUT;
	else
		send_input(session, &boot->qemu);
}

static enum stop cause_to_stop(const struct session *session)
{
	const struct receiver_status *status = receiver_status(session->receiver);

	if (interrupt_signal())
		return STOP_SIGNAL;
	if (status->output_closed || status->failed || (session->copy && ferror(session->copy)))
		return STOP_OUTPUT;
	if (session->input_wanted && session->run->plan.command == PLAN_STAT)
		return STOP_INPUT;
	return seconds_now() > session->deadline ? STOP_TIMEOUT : STOP_NONE;
}

static void request_stop(const struct boot *boot)
{
	char request[] = WIRE_REQUEST "?";

	request[strlen(WIRE_REQUEST)] = WIRE_REQUEST_STOP;
	qemu_send(&boot->qemu, request, sizeof(request) - 1);
}

static void tick(const struct session *session, struct boot *boot)
{
	const struct run *run = session->run;
	const struct receiver_status *status = receiver_status(session->receiver);
	char samples[40] = "";

	boot->ticked = seconds_now();
	if (session->stop) /* a UART that is being set up drops what it has received */
		request_stop(boot);
	if (run->plan.command == PLAN_RECORD)
		snprintf(samples, sizeof(samples), ", %" PRIu64 " samples", status->samples);
	if (run->hooks.tick && !session->tentative)
		run->hooks.tick(run->hooks.context);
	else if (!session->input_wanted)
		progress_show("bareprof: %s on %s, %.0f s%s",
			      session->stop ? "stopping" : "running", run->machine.name,
			      boot->ticked - boot->started, samples);
}

/* Waits briefly for the guest or for input that it wants. False at the end of the stream. */
static bool exchange(struct session *session, struct boot *boot)
{
	static uint8_t bytes[64 * KIB];
	bool owes_input = session->input_wanted && !session->stop;
	bool has_input = owes_input && input_is_pending(session->input);
	struct pollfd waits[] = {
		{.fd = boot->qemu.from, .events = POLLIN},
		{.fd = owes_input ? STDIN_FILENO : -1, .events = POLLIN},
		{.fd = boot->qemu.messages, .events = POLLIN},
		{.fd = boot->qemu.monitor.socket, .events = POLLIN},
	};

	if (poll(waits, COUNT_OF(waits), has_input ? 0 : POLL_MS) < 0)
		return true;
	if (waits[2].revents) {
		progress_clear();
		boot->stuck |= !qemu_relay(&boot->qemu);
	}
	if (waits[3].revents)
		qemu_serve_monitor(&boot->qemu);
	if (has_input || waits[1].revents)
		serve_input(session, boot);
	if (!waits[0].revents)
		return true;

	/* By its first byte QEMU has a copy of the plan, so this one's memory can go. */
	if (!boot->qemu.has_written && ftruncate(boot->plan_file, 0) != 0)
		say("cannot free the run plan: %s", strerror(errno));
	size_t size = qemu_read(&boot->qemu, bytes, sizeof(bytes));
	session_feed(session, bytes, size);
	boot->heard = seconds_now();
	if (!size || receiver_status(session->receiver)->finished)
		return false;
	if (size < sizeof(bytes) && !session->input_wanted)
		usleep(GATHER_US);
	return true;
}

/* False if the kernel is given up before its stream has ended. */
static bool follow(struct session *session, struct boot *boot)
{
	while (exchange(session, boot)) {
		if (session->heir && session->has_printed && session->stop != STOP_INPUT) {
			session_hand_over(session, session->heir);
			return follow(session->heir, boot);
		}
		if (!session->stop && (session->stop = cause_to_stop(session))) {
			boot->heard = seconds_now();
			request_stop(boot);
		}
		if (boot->stuck || session->stop == STOP_INPUT || interrupt_is_urgent())
			return false;
		if (session->stop && seconds_now() - boot->heard > SILENCE_SECONDS) {
			progress_clear();
			say("the kernel did not answer the request to stop");
			return false;
		}
		if (seconds_now() - boot->ticked > TICK_SECONDS)
			tick(session, boot);
	}
	return true;
}

void session_boot(struct session *session)
{
	struct boot boot = {.plan_file = memory_file()};
	uint64_t size = plan_write(boot.plan_file, session->run, session->input);
	struct qemu_command command = machine_command(session->run, boot.plan_file, size);

	session->input->given = session->input->size;
	boot.qemu = qemu_start(&command);
	machine_command_free(&command);
	boot.started = boot.ticked = seconds_now();
	bool ended = follow(session, &boot);
	progress_clear();
	qemu_finish(&boot.qemu, ended ? EXIT_SECONDS : 0);
	close(boot.plan_file);
	if (boot.stuck)
		say("KVM cannot run the kernel on this host; use --machine vpmu or tcg");
	if (session->is_handed_over)
		session = session->heir;
	if (ended && !receiver_status(session->receiver)->finished)
		qemu_explain_end(&boot.qemu);
	qemu_free(&boot.qemu);
}
