/* Standard input from the plan or the host, and output to the host. All look like pipes. */
#include "kernel/link/host.h"
#include "kernel/link/link.h"
#include "kernel/linux/clock.h"
#include "kernel/linux/files/generated.h"
#include "kernel/profile/log.h"
#include "kernel/profile/profile.h"
#include "kernel/sched/run.h"

#define OUTPUT_STEP (8 * KIB)

/*
 * The host reads no more of its standard input than the program asks for. No interrupt tells of
 * new input, so a thread that may not make the whole machine wait sleeps and asks again.
 */
static struct {
	const uint8_t *next;
	size_t left; /* bytes at `next` */
	uint64_t position;
	size_t on_host;  /* bytes that the host is known to have ready */
	bool open;       /* the host may have more */
	bool is_awaited; /* a poll has just found nothing */
	struct channel channel;
} input;

static bool ask_host(enum host_call_kind kind, enum host_wait wait)
{
	host_window->wait = wait;
	host_window->position = input.position;
	if (host_call(kind, 0) != HOST_DONE)
		return false;
	input.open = host_window->size;
	channel_changed(&input.channel);
	return true;
}

static bool poll_host(enum host_wait wait)
{
	if (!input.left && !input.on_host && input.open && ask_host(HOST_POLL, wait))
		input.on_host = host_window->size;
	return input.left || input.on_host || !input.open;
}

static void input_fetch(void)
{
	input.is_awaited = !poll_host(HOST_WAIT_NEVER);
}

/* An idle guest's clock leaps to the next deadline, so the host waits as long in real time. */
static enum host_wait wait_before_sleep(void)
{
	return others_are_busy() ? HOST_WAIT_NEVER : HOST_WAIT_BRIEFLY;
}

uint64_t input_next_poll(void)
{
	if (!input.is_awaited)
		return TASK_FOREVER;
	input.is_awaited = false;
	return deadline_after(poll_host(wait_before_sleep()) ? 0 : HOST_BRIEF_NS);
}

static bool read_host(const struct transfer *transfer)
{
	host_window->size = min_u64(transfer->left, HOST_INPUT_SIZE);
	input.on_host = 0;
	if (!ask_host(HOST_READ, transfer->nonblocking ? HOST_WAIT_NEVER
				 : task_is_alone()     ? HOST_WAIT_FOREVER
						       : wait_before_sleep()))
		return false;
	input.next = host_window->input;
	input.left = host_window->size;
	input.position += input.left;
	return true;
}

static long input_read(struct file *file, struct transfer *transfer)
{
	(void)file;
	while (transfer->left && !input.left && input.open && !read_host(transfer)) {
		long error = transfer->nonblocking ? -EAGAIN
						   : wait_on(&input.channel.waiters,
							     deadline_after(HOST_BRIEF_NS));

		if (error && error != -ETIMEDOUT)
			return error;
	}
	size_t given = transfer_give(transfer, input.next, input.left);

	input.next += given;
	input.left -= given;
	return 0;
}

static unsigned input_poll(struct file *file, uint64_t *changes)
{
	(void)file;
	channel_poll(&input.channel, changes);
	return input.left || input.on_host ? POLL_READABLE : input.open ? 0U : POLLHUP;
}

static size_t input_unread(struct file *file)
{
	(void)file;
	poll_host(HOST_WAIT_NEVER);
	return input.left + input.on_host;
}

static struct node *create_input_file(const struct plan *plan)
{
	if (plan->flags & PLAN_SERVED && host_call(HOST_OPEN, HOST_INPUT_FILE) == HOST_DONE)
		return node_create_packed(host_at(host_window->data), host_window->data.size);
	return node_create_packed(input.next, input.left);
}

static void send_through_window(enum wire_channel channel, struct transfer *transfer)
{
	while (transfer->left >= HOST_MIN_OUTPUT) {
		size_t room;
		void *next = host_output_room(&room);

		host_output_send(channel, transfer_take(transfer, next, room));
	}
}

static long send_output(enum wire_channel channel, struct transfer *transfer)
{
	_Alignas(uint32_t) char room[sizeof(struct note_output) + OUTPUT_STEP];
	struct note_output *note = (struct note_output *)room;

	profile_pause();
	if (run_is_shown() && !current_run.logs_output && host_takes_output())
		send_through_window(channel, transfer);
	while (transfer->left) {
		size_t size = transfer_take(transfer, note->bytes, OUTPUT_STEP);

		note->run = current_run.number;
		if (size && run_is_shown())
			link_send(channel, note->bytes, size);
		if (size && channel == WIRE_STDOUT && current_run.logs_output)
			log_note(NOTE_OUTPUT, note, sizeof(*note) + size);
	}
	profile_resume();
	return 0;
}

static long output_write(struct file *file, struct transfer *transfer)
{
	(void)file;
	return send_output(WIRE_STDOUT, transfer);
}

static long errors_write(struct file *file, struct transfer *transfer)
{
	(void)file;
	return send_output(WIRE_STDERR, transfer);
}

static unsigned output_poll(struct file *file, uint64_t *changes)
{
	*changes += file->position;
	return POLL_WRITABLE;
}

void stdio_start(const struct plan *plan)
{
	static const struct file_operations for_input = {.read = input_read,
							 .fetch = input_fetch,
							 .poll = input_poll,
							 .unread = input_unread};
	static const struct file_operations for_output = {.write = output_write,
							  .poll = output_poll};
	static const struct file_operations for_errors = {.write = errors_write,
							  .poll = output_poll};

	input.next = plan_at(plan, plan->input);
	input.left = plan->input.size;
	input.open = plan->input_kind == PLAN_INPUT_STREAM;
	if (plan->input_kind == PLAN_INPUT_NULL)
		descriptor_open(node_get(null_device()), O_RDONLY);
	else if (plan->input_kind == PLAN_INPUT_FILE)
		descriptor_open(create_input_file(plan), O_RDONLY);
	else
		descriptor_open_unnamed(&for_input, S_IFIFO, O_RDONLY);
	descriptor_open_unnamed(&for_output, S_IFIFO, O_WRONLY);
	descriptor_open_unnamed(&for_errors, S_IFIFO, O_WRONLY);
}
