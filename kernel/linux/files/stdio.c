/* Standard input from the plan or the host, and output to the host. All look like pipes. */
#include "kernel/link.h"
#include "kernel/linux/files/file.h"
#include "kernel/linux/files/generated.h"
#include "kernel/profile/profile.h"
#include "kernel/run.h"

#define OUTPUT_STEP (8 * KIB)

static struct {
	const uint8_t *next;
	size_t left;
	bool open; /* the host may have more */
	uint8_t buffer[WIRE_MAX_INPUT];
} input;

static long input_read(struct file *file, struct transfer *transfer)
{
	(void)file;
	if (!input.left && input.open) {
		input.left = link_read_input(input.buffer);
		input.next = input.buffer;
		input.open = input.left;
	}
	size_t given = transfer_give(transfer, input.next, input.left);

	input.next += given;
	input.left -= given;
	return 0;
}

/* Only asking the host would tell whether a read has to wait, and asking is itself a wait. */
static unsigned input_poll(struct file *file, uint64_t *changes)
{
	*changes += file->position;
	return (input.left || input.open ? POLL_READABLE : 0U) | (input.open ? 0U : POLLHUP);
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

void stdio_start(void)
{
	static const struct file_operations for_input = {
		.read = input_read, .poll = input_poll, .unread = input_unread};
	static const struct file_operations for_output = {.write = output_write,
							  .poll = output_poll};
	static const struct file_operations for_errors = {.write = errors_write,
							  .poll = output_poll};
	const struct plan *plan = run_plan();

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
