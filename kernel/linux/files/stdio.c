/* Standard input from the plan or the host, and output to the host. All look like pipes. */
#include "kernel/link/link.h"
#include "kernel/linux/clock.h"
#include "kernel/linux/files/generated.h"
#include "kernel/profile/profile.h"
#include "kernel/sched/run.h"

#define OUTPUT_STEP (8 * KIB)

/*
 * No interrupt signals the host's answer, so a waiting thread sleeps and polls again. It first
 * spins briefly, because that wait is not measured and does not change which thread runs next.
 */
#define INPUT_SPIN_NS (50 * NS_PER_MILLISECOND)
#define INPUT_POLL_NS (10 * NS_PER_MILLISECOND)

static struct {
	const uint8_t *next;
	size_t left;
	bool open;  /* the host may have more */
	bool asked; /* a request to the host is unanswered */
	struct channel channel;
	uint8_t buffer[WIRE_MAX_INPUT];
} input;

static void input_fetch(void)
{
	if (input.left || !input.open)
		return;
	input.asked = !link_poll_input(input.buffer, &input.left,
				       input.asked && others_are_busy() ? 0 : INPUT_SPIN_NS);
	if (input.asked)
		return;
	input.next = input.buffer;
	input.open = input.left;
	channel_changed(&input.channel);
}

uint64_t input_next_poll(void)
{
	return input.asked ? deadline_after(INPUT_POLL_NS) : TASK_FOREVER;
}

static long input_read(struct file *file, struct transfer *transfer)
{
	(void)file;
	for (input_fetch(); input.asked; input_fetch()) {
		long error = transfer->nonblocking
				     ? -EAGAIN
				     : wait_on(&input.channel.waiters, input_next_poll());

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
	return input.left ? POLL_READABLE : input.open ? 0U : POLLHUP;
}

static size_t input_unread(struct file *file)
{
	(void)file;
	return input.left;
}

static long send_output(enum wire_channel channel, struct transfer *transfer)
{
	char buffer[OUTPUT_STEP];

	profile_pause();
	while (transfer->left) {
		size_t size = transfer_take(transfer, buffer, sizeof(buffer));

		if (size && run_is_shown())
			link_send(channel, buffer, size);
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
		descriptor_open(node_create_packed(input.next, input.left), O_RDONLY);
	else
		descriptor_open_unnamed(&for_input, S_IFIFO, O_RDONLY);
	descriptor_open_unnamed(&for_output, S_IFIFO, O_WRONLY);
	descriptor_open_unnamed(&for_errors, S_IFIFO, O_WRONLY);
}
